// Package config reads sites.toml and duly.toml, and adds and removes sites.
// Its errors are worded for the file's writer: they name the cause, the line and the fix.
package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/duly-scheduler/duly/internal/input/textfile"
	"github.com/duly-scheduler/duly/internal/input/tomlfile"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/spec/wording"
)

// MaxConfigFile is the largest sites.toml or duly.toml, in bytes of text.
const MaxConfigFile = 1 << 20

// siteName is safe in a path, a URL and a list of sites.
var siteName = regexp.MustCompile(`^[\pL\d][\pL\d_.-]*$`)

// longestSiteName is not in the pattern, where it would add milliseconds to each start of duly.
const longestSiteName = 63

// defaultSite is the site that there is while sites.toml lists none.
const defaultSite model.SiteName = "local"

func checkSiteName(name string) error {
	if !siteName.MatchString(name) || len([]rune(name)) > longestSiteName {
		return fmt.Errorf("%s cannot name a site; use up to 63 letters, digits, dots, - and _, starting with a letter or digit", wording.Quote(name))
	}
	return nil
}

// UnknownSite returns the error for a name that is none of the known sites.
func UnknownSite(name string, known []string) error {
	return fmt.Errorf("there is no site %s; %s", wording.Quote(name), wording.Choices(name, known))
}

// LoadSites reads a sites.toml, in file order. No file means one site, "local".
func LoadSites(path string, engines spec.Engines) ([]spec.Site, error) {
	file, err := openConfig(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return ReadSites(path, file, engines)
}

// openConfig opens a file of settings. A missing one reads as empty.
func openConfig(path string) (io.ReadCloser, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return io.NopCloser(strings.NewReader("")), nil
	}
	return file, err
}

// ReadSites reads the text of a sites.toml. One that lists no site means one
// site, "local". Errors call the file name.
func ReadSites(name string, r io.Reader, engines spec.Engines) ([]spec.Site, error) {
	lines := textfile.NewReader(name, r, MaxConfigFile)
	root, err := tomlfile.Read(lines)
	if err != nil {
		return nil, err
	}
	var entries []*tomlfile.Node
	for _, top := range root.Children {
		if wording.Key(top.Key) != "sites" || !top.IsTable() {
			return nil, lines.Errorf(top.Line, "%s is out of place; start each site with a line like [sites.lab]", wording.Quote(top.Key))
		}
		entries = append(entries, top.Children...)
	}
	if len(entries) == 0 {
		site, err := readSite(lines, &tomlfile.Node{Key: string(defaultSite)}, engines)
		return []spec.Site{site}, err
	}
	slices.SortStableFunc(entries, func(a, b *tomlfile.Node) int { return a.Line - b.Line })

	sites := make([]spec.Site, len(entries))
	seen := map[string]int{}
	for i, entry := range entries {
		folded := strings.ToLower(entry.Key)
		switch misnamed := checkSiteName(entry.Key); {
		case !entry.IsTable():
			return nil, lines.Errorf(entry.Line, "%s belongs to no site; start each site with a line like [sites.lab]", wording.Quote(entry.Key))
		case misnamed != nil:
			return nil, lines.Errorf(entry.Line, "%w", misnamed)
		case seen[folded] > 0:
			return nil, lines.Errorf(entry.Line, "site %s is also on line %d; rename one of the two", entry.Key, seen[folded])
		}
		seen[folded] = entry.Line
		sites[i], err = readSite(lines, entry, engines)
		if err != nil {
			return nil, err
		}
	}
	return sites, nil
}

// The defaults for a site's silence. Reports every 5 s cost little, and 2 min
// outlast a short network fault without leaving lost work undone for long.
const (
	defaultHeartbeat = 5 * model.Second
	defaultLostAfter = 2 * model.Minute
)

// readSite reads one site's table, fills in the defaults, and checks that its keys agree.
func readSite(lines *textfile.Reader, entry *tomlfile.Node, engines spec.Engines) (spec.Site, error) {
	site := spec.Site{
		SiteSpec: model.SiteSpec{Name: model.SiteName(entry.Key), Speed: 1, LostAfter: defaultLostAfter, Batch: &model.Batch{TimeLimit: model.Forever}},
		Kind:     spec.KindLocal, Heartbeat: defaultHeartbeat,
	}
	given, err := decodeSite(lines, entry, engines, &site)
	if err != nil {
		return spec.Site{}, err
	}
	fillDefaults(&site, given)
	prefix := "site " + entry.Key + ": "
	switch devices := len(site.GPUDevices); {
	case devices > 0 && site.Capacity.GPUs > devices:
		return spec.Site{}, lines.Errorf(given["gpus"], "%sgpus is %d, but gpu_devices names only %d; change one of the two", prefix, site.Capacity.GPUs, devices)
	case strings.HasPrefix(site.Host, "-"):
		return spec.Site{}, lines.Errorf(given["host"], "%shost: ssh would read %s as an option; put options in the file that ssh_config names", prefix, wording.Quote(site.Host))
	case site.LostAfter <= site.Heartbeat && given["heartbeat"] > 0:
		return spec.Site{}, lines.Errorf(given["heartbeat"], "%sheartbeat (%gs) must be shorter than lost_after (%gs); change one of the two",
			prefix, site.Heartbeat.Seconds(), site.LostAfter.Seconds())
	}
	return site, nil
}

// decodeSite stores a table's keys in site, and returns the line of each.
func decodeSite(lines *textfile.Reader, entry *tomlfile.Node, engines spec.Engines, site *spec.Site) (map[string]int, error) {
	prefix := "site " + entry.Key + ": "
	setters := map[string]tomlfile.Setter{"kind": tomlfile.Into(&site.Kind, tomlfile.OneOf[spec.SiteKind](engines.Kinds()))}
	takenBy := map[string]spec.Engines{"kind": engines}
	for _, key := range siteKeys(site, engines) {
		if len(key.takenBy) > 0 {
			setters[key.Name] = key.set
			takenBy[key.Name] = key.takenBy
		}
	}
	for _, child := range entry.Children {
		if child.IsTable() && setters[wording.Key(child.Key)] == nil {
			return nil, lines.Errorf(child.Line, "%sa site holds no tables; quote a name with dots, as in [sites.%q]", prefix, entry.Key+"."+child.Key)
		}
	}
	given, err := entry.Decode(lines, prefix, setters)
	if err != nil {
		return nil, err
	}
	// A key of another kind is refused: a site with a host but no kind would run its work on this machine.
	for _, child := range entry.Children {
		takers := takenBy[wording.Key(child.Key)]
		if _, applies := takers.Find(site.Kind); !applies {
			return nil, lines.Errorf(child.Line, "%s%s does not apply to kind %q; set kind = %q, or remove it", prefix, child.Key, site.Kind, takers[0].Kind)
		}
	}
	engine, _ := engines.Find(site.Kind)
	site.Traits = engine.Traits
	return given, nil
}

// fillDefaults sets the defaults that depend on a site's other keys. given holds the lines of those that it has.
func fillDefaults(site *spec.Site, given map[string]int) {
	site.Given = spec.Given{CPUs: given["cpus"] > 0, Memory: given["memory"] > 0, GPUs: given["gpus"] > 0}
	if len(site.GPUDevices) > 0 && !site.Given.GPUs {
		site.Capacity.GPUs = len(site.GPUDevices)
		site.Given.GPUs = true
	}
	if given["node_cpus"]+given["queue_wait"]+given["time_limit"] == 0 {
		site.Batch = nil
	}
	if site.Traits.OverSSH == spec.SSHAlways && site.Host == "" {
		site.Host = string(site.Name)
	}
	if given["shared"] == 0 {
		site.Shared = site.Host == "" && !site.Traits.Ephemeral
	}
	if given["heartbeat"] == 0 {
		site.Heartbeat = min(site.Heartbeat, site.LostAfter.Over(3))
	}
}
