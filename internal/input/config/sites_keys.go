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

// SiteKey describes a key of a site in sites.toml.
type SiteKey struct {
	Name  string
	Form  KeyForm
	Usage string // with a word for its value in backquotes
}

// KeyForm is what a key's value looks like.
type KeyForm uint8

// The forms of value.
const (
	FormText      KeyForm = iota
	FormNumber            // written without quotes
	FormSwitch            // true or false
	FormFile              // a path on this machine
	FormWords             // a list, with commas between
	FormArguments         // a list, split as a shell would
)

// SiteKeys lists the keys besides kind, in the order in which they are written.
func SiteKeys() []SiteKey {
	return []SiteKey{
		{"host", FormText, "ssh, slurm: the `HOST` as typed after ssh (default for ssh: the site's name)"},
		{"ssh_config", FormFile, "ssh, slurm: another configuration `FILE` for ssh"},
		{"partition", FormText, "slurm: the partition's `NAME`"},
		{"account", FormText, "slurm: the account's `NAME`"},
		{"qos", FormText, "slurm: the `NAME` of the quality of service"},
		{"sbatch_args", FormArguments, "slurm: further `OPTIONS` for sbatch; may be repeated"},
		{"kubeconfig", FormFile, "kubernetes: the kubeconfig `FILE`"},
		{"context", FormText, "kubernetes: the context's `NAME`"},
		{"namespace", FormText, "kubernetes: the namespace's `NAME`"},
		{"image", FormText, "kubernetes: the `IMAGE` that tasks run in"},
		{"pod_template", FormFile, "kubernetes: a `FILE` that pods are made from"},

		{"cpus", FormNumber, "use at most `N` CPUs (default: all that are found)"},
		{"memory", FormText, "use at most `SIZE` of memory (default: all that is found)"},
		{"gpus", FormNumber, "use at most `N` GPUs (default: all that are found)"},
		{"gpu_devices", FormWords, "local, ssh: use only these GPU `DEVICES`, by index or UUID, with commas between; may be repeated"},
		{"node_cpus", FormNumber, "in a batch queue, ask for at most `N` CPUs at a time"},
		{"time_limit", FormText, "in a batch queue, ask for at most this `DURATION` at a time"},
		{"queue_wait", FormText, "a first guess at the `DURATION` of a wait in its batch queue"},
		{"speed", FormNumber, "a first guess at its speed, as a `FACTOR` (default 1)"},
		{"bandwidth", FormText, "a first guess at the `RATE` of copying, such as 100MB/s"},
		{"price", FormNumber, "the `PRICE` of a CPU hour"},
		{"group", FormText, "a `NAME` for the sites that may fail together"},
		{"labels", FormWords, "the `LABELS`, with commas between, that --needs can ask for; may be repeated"},

		{"setup", FormText, "shell `COMMANDS` that prepare the tasks' environment"},
		{"shared", FormSwitch, "it sees your files under the same paths (default: only without a host)"},
		{"workdir", FormText, "the `FOLDER` there for duly's own files"},
		{"runner", FormText, "the `PATH` of a duly there, if this one cannot be copied"},
		{"heartbeat", FormText, "the `DURATION` between a runner's reports (default 5s)"},
		{"lost_after", FormText, "rerun its tasks after this `DURATION` of silence (default 2m)"},
	}
}

// SiteDraft is a site that is not in sites.toml yet, with its values as they were typed.
type SiteDraft struct {
	Name model.SiteName
	Kind spec.SiteKind
	Keys map[string]string
}

// Site returns what sites.toml would say with the draft in it, or what is wrong with the draft.
func (d SiteDraft) Site() (spec.Site, error) {
	if err := checkSiteName(string(d.Name)); err != nil {
		return spec.Site{}, err
	}
	pairs, err := d.pairs()
	if err != nil {
		return spec.Site{}, err
	}
	sites, err := ReadSites("the site", strings.NewReader(d.table(pairs, "\n")))
	if err != nil {
		return spec.Site{}, cmp.Or(errors.Unwrap(err), err) // without the line, which nobody has seen
	}
	return sites[0], nil
}

// pairs spells each key with its value in TOML.
func (d SiteDraft) pairs() ([]string, error) {
	keys := append([]SiteKey{{Name: "kind"}}, SiteKeys()...)
	values := map[string]string{"kind": strings.ToLower(string(d.Kind))}
	for _, name := range slices.Sorted(maps.Keys(d.Keys)) {
		if !slices.ContainsFunc(keys[1:], func(key SiteKey) bool { return key.Name == name }) {
			return nil, fmt.Errorf("site %s: unknown key %s", d.Name, wording.Quote(name))
		}
		values[name] = d.Keys[name]
	}
	var pairs []string
	for _, key := range keys {
		if typed, given := values[key.Name]; given {
			pair, err := key.spell(typed)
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

func (k SiteKey) spell(typed string) (string, error) {
	if k.Form == FormNumber && tomlNumber.MatchString(typed) || k.Form == FormSwitch && (typed == "true" || typed == "false") {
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
