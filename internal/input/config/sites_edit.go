package config

import (
	"bytes"
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/duly-scheduler/duly/internal/input/tomlfile"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// AddSite returns a sites.toml with one more site, and every byte that it had.
// The first site brings "local" with it, unless it is "local". Errors call the file name.
func AddSite(name string, file []byte, draft SiteDraft, engines spec.Engines) ([]byte, error) {
	site, err := draft.Site(engines)
	if err != nil {
		return nil, err
	}
	doc, sites, err := openSites(name, file, engines)
	if err != nil {
		return nil, err
	}
	drafts := []SiteDraft{draft}
	if written, _ := doc.statements(); len(written) == 0 {
		if site.Name == defaultSite && site.Kind == spec.KindLocal {
			sites = nil
		} else {
			drafts = []SiteDraft{{Name: defaultSite, Kind: spec.KindLocal}, draft}
		}
	}
	for _, other := range sites {
		if strings.EqualFold(string(other.Name), string(site.Name)) {
			return nil, fmt.Errorf("there is already a site %s; choose another name, or change that one in %s", other.Name, name)
		}
	}
	for _, d := range drafts {
		if err := doc.add(d); err != nil {
			return nil, err
		}
	}
	return doc.close(append(sites, site))
}

// RemoveSite returns a sites.toml without the lines that define one site.
// Comments that have a line of their own stay, since they may be about anything.
func RemoveSite(name string, file []byte, site model.SiteName, engines spec.Engines) ([]byte, error) {
	doc, sites, err := openSites(name, file, engines)
	if err != nil {
		return nil, err
	}
	sites = slices.DeleteFunc(sites, func(s spec.Site) bool { return s.Name == site })
	if len(sites) == 0 {
		return nil, fmt.Errorf("%s is the only site; add another first, or keep tasks from it with `duly site drain %[1]s`", site)
	}
	statements, _ := doc.statements()
	for _, p := range slices.Backward(statements) {
		if p.site == site {
			doc.remove(p)
		}
	}
	return doc.close(sites)
}

// sitesText is a valid sites.toml that is being edited.
type sitesText struct {
	name     string
	text     string
	engines  spec.Engines
	encoding encoding.Encoding
}

func openSites(name string, file []byte, engines spec.Engines) (*sitesText, []spec.Site, error) {
	sites, err := ReadSites(name, bytes.NewReader(file), engines)
	if err != nil {
		return nil, nil, err
	}
	doc := &sitesText{name: name, engines: engines, encoding: unicode.UTF8}
	for mark, marked := range map[string]encoding.Encoding{
		"\xef\xbb\xbf": unicode.UTF8BOM,
		"\xff\xfe":     unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"\xfe\xff":     unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		if bytes.HasPrefix(file, []byte(mark)) {
			doc.encoding = marked
		}
	}
	doc.text, err = doc.encoding.NewDecoder().String(string(file))
	return doc, sites, err
}

// close returns the file, if it reads as just the sites wanted.
func (t *sitesText) close(wanted []spec.Site) ([]byte, error) {
	file, err := t.encoding.NewEncoder().Bytes([]byte(t.text))
	if err != nil {
		return nil, err
	}
	if len(t.text) > MaxConfigFile {
		return nil, fmt.Errorf("%s would be larger than the limit of %d MiB", t.name, MaxConfigFile>>20)
	}
	if sites, err := ReadSites(t.name, bytes.NewReader(file), t.engines); err != nil || !reflect.DeepEqual(sites, wanted) {
		return nil, fmt.Errorf("%s is laid out in a way that duly cannot edit; make this change by hand", t.name)
	}
	return file, nil
}

// siteStatement is a statement that helps to define a site.
type siteStatement struct {
	tomlfile.Statement
	site   model.SiteName
	inline bool // It lies between the braces of `sites = {…}`.
}

// statements lists the statements that define sites, in order. If the file ends
// with `sites = {…}`, inlineEnd is the offset at which one more fits between the braces.
func (t *sitesText) statements() (found []siteStatement, inlineEnd int) {
	all, _, _ := tomlfile.Scan(t.text) // The file has been read, so it is within the limits.
	var table []string
	for _, statement := range all {
		path := statement.Path()
		if statement.IsHeader {
			table = path
		} else {
			path = slices.Concat(table, path)
		}
		if len(path) > 1 {
			found = append(found, siteStatement{statement, model.SiteName(path[1]), false})
			inlineEnd = 0
		} else if !statement.IsHeader {
			inlineEnd = statement.Start + strings.IndexByte(t.text[statement.Start:], '{') + 1
			for _, pair := range statement.Inline {
				found = append(found, siteStatement{pair, model.SiteName(pair.Path()[0]), true})
				inlineEnd = pair.End
			}
		}
	}
	return found, inlineEnd
}

var lineEnd = regexp.MustCompile(`\r\n|\r|\n`)

func (t *sitesText) add(d SiteDraft) error {
	pairs, err := d.pairs(t.engines)
	if err != nil {
		return err
	}
	// TOML lets no later table add to `sites = {…}`.
	if statements, at := t.statements(); at > 0 {
		entry := d.key() + " = { " + strings.Join(pairs, ", ") + " }"
		if len(statements) > 0 && statements[len(statements)-1].End == at {
			entry = ", " + entry
		}
		t.text = t.text[:at] + entry + t.text[at:]
		return nil
	}
	newline := cmp.Or(lineEnd.FindString(t.text), "\n")
	if t.text != "" {
		if strings.TrimRight(t.text, "\r\n") == t.text {
			t.text += newline
		}
		t.text += newline
	}
	t.text += d.table(pairs, newline)
	return nil
}

var (
	commaAfter  = regexp.MustCompile(`^\s*,[ \t]*`)
	commaBefore = regexp.MustCompile(`,[ \t]*$`)
)

// remove deletes a statement. The offsets of the statements before it stay as they are.
func (t *sitesText) remove(p siteStatement) {
	before, after := t.text[:p.Start], t.text[p.End:]
	switch {
	case p.inline && commaAfter.MatchString(after):
		after = commaAfter.ReplaceAllString(after, "")
	case p.inline:
		before = commaBefore.ReplaceAllString(before, "")
	default:
		before, _ = cutLastLine(before)
		_, after = cutFirstLine(after)
		// One of the two gaps around it goes too.
		if next, rest := cutFirstLine(after); strings.TrimSpace(next) == "" {
			if above, last := cutLastLine(strings.TrimSuffix(strings.TrimSuffix(before, "\n"), "\r")); before == "" {
				after = rest
			} else if strings.TrimSpace(last) == "" {
				before = above
			}
		}
	}
	t.text = before + after
}

func cutFirstLine(s string) (line, rest string) {
	if end := lineEnd.FindStringIndex(s); end != nil {
		return s[:end[0]], s[end[1]:]
	}
	return s, ""
}

func cutLastLine(s string) (above, line string) {
	start := strings.LastIndexAny(s, "\r\n") + 1
	return s[:start], s[start:]
}
