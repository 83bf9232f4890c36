package input

import (
	"bytes"
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
)

// AddSite returns a sites.toml with one more site, and every byte that it had.
// The first site brings "local" with it, unless it is "local". Errors call the file name.
func AddSite(name string, file []byte, draft SiteDraft) ([]byte, error) {
	site, err := draft.Site()
	if err != nil {
		return nil, err
	}
	doc, sites, err := openSites(name, file)
	if err != nil {
		return nil, err
	}
	drafts := []SiteDraft{draft}
	if unwritten := !slices.ContainsFunc(doc.parts(), func(p part) bool { return p.site != "" }); unwritten {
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
func RemoveSite(name string, file []byte, site model.SiteName) ([]byte, error) {
	doc, sites, err := openSites(name, file)
	if err != nil {
		return nil, err
	}
	if sites = slices.DeleteFunc(sites, func(s spec.Site) bool { return s.Name == site }); len(sites) == 0 {
		return nil, fmt.Errorf("%s is the only site; add another first, or keep tasks from it with `duly site drain %[1]s`", site)
	}
	for _, p := range slices.Backward(doc.parts()) {
		if p.site == site {
			doc.remove(p)
		}
	}
	return doc.close(sites)
}

// sitesText is a sound sites.toml that is being edited.
type sitesText struct {
	name     string
	text     string
	encoding encoding.Encoding
}

func openSites(name string, file []byte) (*sitesText, []spec.Site, error) {
	sites, err := ReadSites(name, bytes.NewReader(file))
	if err != nil {
		return nil, nil, err
	}
	doc := &sitesText{name: name, encoding: unicode.UTF8}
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
	if sites, err := ReadSites(t.name, bytes.NewReader(file)); err != nil || !reflect.DeepEqual(sites, wanted) {
		return nil, fmt.Errorf("%s is laid out in a way that duly cannot edit; make this change by hand", t.name)
	}
	return file, nil
}

// A part is a header, a key with its value, or a place in `sites = {…}`.
type part struct {
	site     model.SiteName // that it helps to define, if any
	from, to int            // of a header, its key alone
	inline   bool           // it lies between those braces; without a site it is the opening one
}

var lineEnd = regexp.MustCompile(`\r\n|\r|\n`)

// parts lists the file's parts in order.
func (t *sitesText) parts() (parts []part) {
	// The parser takes no lone CR. Offsets must stay as they are.
	document := lineEnd.ReplaceAllFunc([]byte(t.text), func(end []byte) []byte { return []byte("\r\n"[2-len(end):]) })
	note := func(node *unstable.Node, above []string, inline bool) (path []string) {
		path, span := slices.Clone(above), node.Raw
		for keys := node.Key(); keys.Next(); {
			if path = append(path, string(keys.Node().Data)); node.Kind == unstable.Table {
				span = keys.Node().Raw
			}
		}
		if len(path) > 1 {
			parts = append(parts, part{model.SiteName(path[1]), int(span.Offset), int(span.Offset + span.Length), inline})
		}
		return path
	}
	var parser unstable.Parser
	parser.Reset(document)
	for section := []string(nil); parser.NextExpression(); {
		expression := parser.Expression()
		if expression.Kind == unstable.Table {
			section = note(expression, nil, false)
		} else if path := note(expression, section, false); len(path) == 1 {
			brace := int(expression.Value().Raw.Offset)
			parts = append(parts, part{from: brace, to: brace + 1, inline: true})
			for pairs := expression.Value().Children(); pairs.Next(); {
				note(pairs.Node(), path, true)
			}
		}
	}
	return parts
}

func (t *sitesText) add(d SiteDraft) error {
	pairs, err := d.pairs()
	if err != nil {
		return err
	}
	if parts := t.parts(); len(parts) > 0 && parts[len(parts)-1].inline { // TOML lets no table add to those braces
		last, entry := parts[len(parts)-1], d.key()+" = { "+strings.Join(pairs, ", ")+" }"
		if last.site != "" {
			entry = ", " + entry
		}
		t.text = t.text[:last.to] + entry + t.text[last.to:]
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

// remove leaves the offsets of the parts before p as they are.
func (t *sitesText) remove(p part) {
	before, after := t.text[:p.from], t.text[p.to:]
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
