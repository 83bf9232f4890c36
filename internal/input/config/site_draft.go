package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/spec/wording"
)

// SiteDraft is a site that is not in sites.toml yet, with its values as they were typed.
type SiteDraft struct {
	Name model.SiteName
	Kind spec.SiteKind
	Keys map[string]string
}

// Site returns what sites.toml would say with the draft in it, or what is wrong with the draft.
func (d SiteDraft) Site(engines spec.Engines) (spec.Site, error) {
	if err := checkSiteName(string(d.Name)); err != nil {
		return spec.Site{}, err
	}
	pairs, err := d.pairs(engines)
	if err != nil {
		return spec.Site{}, err
	}
	sites, err := ReadSites("the site", strings.NewReader(d.table(pairs, "\n")), engines)
	if err != nil {
		return spec.Site{}, cmp.Or(errors.Unwrap(err), err) // This drops the line number, since the user wrote no file.
	}
	return sites[0], nil
}

// pairs spells each key with its value in TOML.
func (d SiteDraft) pairs(engines spec.Engines) ([]string, error) {
	keys := append([]spec.SiteKey{{Name: "kind"}}, SiteKeys(engines)...)
	values := map[string]string{"kind": strings.ToLower(string(d.Kind))}
	for _, name := range slices.Sorted(maps.Keys(d.Keys)) {
		if !slices.ContainsFunc(keys[1:], func(key spec.SiteKey) bool { return key.Name == name }) {
			return nil, fmt.Errorf("site %s: unknown key %s", d.Name, wording.Quote(name))
		}
		values[name] = d.Keys[name]
	}
	var pairs []string
	for _, key := range keys {
		if typed, given := values[key.Name]; given {
			pair, err := tomlPair(key, typed)
			if err != nil {
				return nil, fmt.Errorf("site %s: %s: %w", d.Name, key.Name, err)
			}
			pairs = append(pairs, pair)
		}
	}
	return pairs, nil
}

var (
	tomlNumber = regexp.MustCompile(`^(0|[1-9]\d?\d?\d?\d?\d?)(\.\d+)?$`)
	tomlBare   = regexp.MustCompile(`^[\w-]+$`)
)

// tomlPair spells a key with its value in TOML.
func tomlPair(k spec.SiteKey, typed string) (string, error) {
	if k.Form == spec.FormNumber && tomlNumber.MatchString(typed) || k.Form == spec.FormSwitch && (typed == "true" || typed == "false") {
		return k.Name + " = " + typed, nil
	}
	if strings.TrimSpace(typed) == "" {
		return "", errors.New("the value is empty; give one, or leave the key out")
	}
	if err := wording.CheckText(typed); err != nil {
		return "", err
	}
	pair, err := toml.Marshal(map[string]string{k.Name: typed})
	return strings.TrimSpace(string(pair)), err
}

// key spells the site's name, which has passed checkSiteName.
func (d SiteDraft) key() string {
	if tomlBare.MatchString(string(d.Name)) {
		return string(d.Name)
	}
	return strconv.Quote(string(d.Name))
}

func (d SiteDraft) table(pairs []string, newline string) string {
	return "[sites." + d.key() + "]" + newline + strings.Join(pairs, newline) + newline
}
