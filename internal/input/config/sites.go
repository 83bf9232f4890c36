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
func LoadSites(path string) ([]spec.Site, error) {
	file, err := openConfig(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return ReadSites(path, file)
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
func ReadSites(name string, r io.Reader) ([]spec.Site, error) {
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
		return []spec.Site{spec.NewSite(defaultSite)}, nil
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
		if sites[i], err = readSite(lines, entry); err != nil {
			return nil, err
		}
	}
	return sites, nil
}

func readSite(lines *textfile.Reader, entry *tomlfile.Node) (spec.Site, error) {
	site := spec.NewSite(model.SiteName(entry.Key))
	batch := model.Batch{TimeLimit: model.Forever}
	prefix := "site " + entry.Key + ": "
	setters := siteSetters(&site, &batch)
	for _, child := range entry.Children {
		if child.IsTable() && setters[wording.Key(child.Key)] == nil {
			return spec.Site{}, lines.Errorf(child.Line, "%sa site holds no tables; quote a name with dots, as in [sites.%q]", prefix, entry.Key+"."+child.Key)
		}
	}
	given, err := entry.Decode(lines, prefix, setters)
	if err != nil {
		return spec.Site{}, err
	}
	// A host on a site that is local by default would run its work on the wrong machine.
	for _, child := range entry.Children {
		if kinds := kindsWith(wording.Key(child.Key)); kinds != nil && !slices.Contains(kinds, site.Kind) {
			return spec.Site{}, lines.Errorf(child.Line, "%s%s does not apply to kind %q; set kind = %q, or remove it", prefix, child.Key, site.Kind, kinds[0])
		}
	}

	site.Given = spec.Given{CPUs: given["cpus"] > 0, Memory: given["memory"] > 0, GPUs: given["gpus"] > 0}
	if devices := len(site.GPUDevices); devices > 0 && !site.Given.GPUs {
		site.Capacity.GPUs, site.Given.GPUs = devices, true
	} else if devices > 0 && site.Capacity.GPUs > devices {
		return spec.Site{}, lines.Errorf(given["gpus"], "%sgpus is %d, but gpu_devices names only %d; change one of the two", prefix, site.Capacity.GPUs, devices)
	}
	if given["node_cpus"]+given["queue_wait"]+given["time_limit"] > 0 {
		site.Batch = &batch
	}
	if site.Kind == spec.KindSSH && site.Host == "" {
		site.Host = entry.Key
	}
	if given["shared"] == 0 {
		site.Shared = site.Host == "" && site.Kind != spec.KindKubernetes
	}
	if strings.HasPrefix(site.Host, "-") {
		return spec.Site{}, lines.Errorf(given["host"], "%shost: ssh would read %s as an option; put options in the file that ssh_config names", prefix, wording.Quote(site.Host))
	}
	if given["heartbeat"] == 0 {
		site.Heartbeat = min(site.Heartbeat, site.LostAfter.Over(3))
	} else if site.LostAfter <= site.Heartbeat {
		return spec.Site{}, lines.Errorf(given["heartbeat"], "%sheartbeat (%gs) must be shorter than lost_after (%gs); change one of the two",
			prefix, site.Heartbeat.Seconds(), site.LostAfter.Seconds())
	}
	return site, nil
}

func siteSetters(site *spec.Site, batch *model.Batch) map[string]tomlfile.Setter {
	kinds := []string{string(spec.KindLocal), string(spec.KindSSH), string(spec.KindSlurm), string(spec.KindKubernetes)}
	return map[string]tomlfile.Setter{
		"kind":       tomlfile.Into(&site.Kind, tomlfile.OneOf[spec.SiteKind](kinds)),
		"cpus":       tomlfile.Into(&site.Capacity.CPUs, tomlfile.Count(1)),
		"memory":     tomlfile.Into(&site.Capacity.Memory, tomlfile.Value.Memory),
		"gpus":       tomlfile.Into(&site.Capacity.GPUs, tomlfile.Count(0)),
		"speed":      tomlfile.Into(&site.Speed, tomlfile.Value.Speed),
		"bandwidth":  tomlfile.Into(&site.Bandwidth, tomlfile.Value.Bandwidth),
		"price":      tomlfile.Into(&site.Price, tomlfile.Value.Price),
		"group":      tomlfile.Into(&site.Group, tomlfile.Value.Text),
		"labels":     tomlfile.Into(&site.Labels, tomlfile.Value.Labels),
		"setup":      tomlfile.Into(&site.Setup, tomlfile.Value.Text),
		"shared":     tomlfile.Into(&site.Shared, tomlfile.Value.Boolean),
		"workdir":    tomlfile.Into(&site.Workdir, tomlfile.Value.Text),
		"runner":     tomlfile.Into(&site.Runner, tomlfile.Value.Text),
		"heartbeat":  tomlfile.Into(&site.Heartbeat, tomlfile.Value.Duration),
		"lost_after": tomlfile.Into(&site.LostAfter, tomlfile.Value.Duration),

		"gpu_devices": tomlfile.Into(&site.GPUDevices, readGpuDevices),

		"node_cpus":  tomlfile.Into(&batch.Node.CPUs, tomlfile.Count(1)),
		"queue_wait": tomlfile.Into(&batch.QueueWait, tomlfile.Value.DurationOrZero),
		"time_limit": tomlfile.Into(&batch.TimeLimit, tomlfile.Value.Duration),

		"host":       tomlfile.Into(&site.Host, tomlfile.Value.Text),
		"ssh_config": tomlfile.Into(&site.SSHConfig, tomlfile.Value.Text),

		"partition":   tomlfile.Into(&site.Slurm.Partition, tomlfile.Value.Text),
		"account":     tomlfile.Into(&site.Slurm.Account, tomlfile.Value.Text),
		"qos":         tomlfile.Into(&site.Slurm.QOS, tomlfile.Value.Text),
		"sbatch_args": tomlfile.Into(&site.Slurm.SbatchArgs, tomlfile.Value.Arguments),

		"kubeconfig":   tomlfile.Into(&site.Kubernetes.Kubeconfig, tomlfile.Value.Text),
		"context":      tomlfile.Into(&site.Kubernetes.Context, tomlfile.Value.Text),
		"namespace":    tomlfile.Into(&site.Kubernetes.Namespace, tomlfile.Value.Text),
		"image":        tomlfile.Into(&site.Kubernetes.Image, tomlfile.Value.Text),
		"pod_template": tomlfile.Into(&site.Kubernetes.PodTemplate, tomlfile.Value.Text),
	}
}

// kindsWith returns the kinds of site that take a key, or nil if all do.
func kindsWith(key string) []spec.SiteKind {
	switch key {
	case "gpu_devices":
		return []spec.SiteKind{spec.KindLocal, spec.KindSSH}
	case "host", "ssh_config":
		return []spec.SiteKind{spec.KindSSH, spec.KindSlurm}
	case "partition", "account", "qos", "sbatch_args":
		return []spec.SiteKind{spec.KindSlurm}
	case "kubeconfig", "context", "namespace", "image", "pod_template":
		return []spec.SiteKind{spec.KindKubernetes}
	}
	return nil
}
