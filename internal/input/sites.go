package input

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/duly-scheduler/duly/internal/input/text"
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/spec/wording"
)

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
	lines := text.NewReader(name, r, MaxConfigFile)
	root, err := readTOML(lines)
	if err != nil {
		return nil, err
	}
	var entries []*node
	for _, top := range root.children {
		if wording.Key(top.key) != "sites" || !top.isTable() {
			return nil, lines.Errorf(top.line, "%s is out of place; start each site with a line like [sites.lab]", wording.Quote(top.key))
		}
		entries = append(entries, top.children...)
	}
	if len(entries) == 0 {
		return []spec.Site{spec.NewSite(defaultSite)}, nil
	}
	slices.SortStableFunc(entries, func(a, b *node) int { return a.line - b.line })

	sites := make([]spec.Site, len(entries))
	seen := map[string]int{}
	for i, entry := range entries {
		folded := strings.ToLower(entry.key)
		switch misnamed := checkSiteName(entry.key); {
		case !entry.isTable():
			return nil, lines.Errorf(entry.line, "%s belongs to no site; start each site with a line like [sites.lab]", wording.Quote(entry.key))
		case misnamed != nil:
			return nil, lines.Errorf(entry.line, "%w", misnamed)
		case seen[folded] > 0:
			return nil, lines.Errorf(entry.line, "site %s is also on line %d; rename one of the two", entry.key, seen[folded])
		}
		seen[folded] = entry.line
		if sites[i], err = readSite(lines, entry); err != nil {
			return nil, err
		}
	}
	return sites, nil
}

func readSite(lines *text.Reader, entry *node) (spec.Site, error) {
	site := spec.NewSite(model.SiteName(entry.key))
	batch := model.Batch{TimeLimit: model.Forever}
	prefix := "site " + entry.key + ": "
	setters := siteSetters(&site, &batch)
	for _, child := range entry.children {
		if child.isTable() && setters[wording.Key(child.key)] == nil {
			return spec.Site{}, lines.Errorf(child.line, "%sa site holds no tables; quote a name with dots, as in [sites.%q]", prefix, entry.key+"."+child.key)
		}
	}
	given, err := entry.decode(lines, prefix, setters)
	if err != nil {
		return spec.Site{}, err
	}
	// A host on a site that is local by default would run its work on the wrong machine.
	for _, child := range entry.children {
		if kinds := kindsWith(wording.Key(child.key)); kinds != nil && !slices.Contains(kinds, site.Kind) {
			return spec.Site{}, lines.Errorf(child.line, "%s%s does not apply to kind %q; set kind = %q, or remove it", prefix, child.key, site.Kind, kinds[0])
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
		site.Host = entry.key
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

func siteSetters(site *spec.Site, batch *model.Batch) map[string]setter {
	kinds := []string{string(spec.KindLocal), string(spec.KindSSH), string(spec.KindSlurm), string(spec.KindKubernetes)}
	return map[string]setter{
		"kind":       into(&site.Kind, oneOf[spec.SiteKind](kinds)),
		"cpus":       into(&site.Capacity.CPUs, count(1)),
		"memory":     into(&site.Capacity.Memory, tomlValue.memory),
		"gpus":       into(&site.Capacity.GPUs, count(0)),
		"speed":      into(&site.Speed, tomlValue.speed),
		"bandwidth":  into(&site.Bandwidth, tomlValue.bandwidth),
		"price":      into(&site.Price, tomlValue.price),
		"group":      into(&site.Group, tomlValue.text),
		"labels":     into(&site.Labels, tomlValue.labels),
		"setup":      into(&site.Setup, tomlValue.text),
		"shared":     into(&site.Shared, tomlValue.boolean),
		"workdir":    into(&site.Workdir, tomlValue.text),
		"runner":     into(&site.Runner, tomlValue.text),
		"heartbeat":  into(&site.Heartbeat, tomlValue.duration),
		"lost_after": into(&site.LostAfter, tomlValue.duration),

		"gpu_devices": into(&site.GPUDevices, tomlValue.gpuDevices),

		"node_cpus":  into(&batch.Node.CPUs, count(1)),
		"queue_wait": into(&batch.QueueWait, tomlValue.durationOrZero),
		"time_limit": into(&batch.TimeLimit, tomlValue.duration),

		"host":       into(&site.Host, tomlValue.text),
		"ssh_config": into(&site.SSHConfig, tomlValue.text),

		"partition":   into(&site.Slurm.Partition, tomlValue.text),
		"account":     into(&site.Slurm.Account, tomlValue.text),
		"qos":         into(&site.Slurm.QOS, tomlValue.text),
		"sbatch_args": into(&site.Slurm.SbatchArgs, tomlValue.arguments),

		"kubeconfig":   into(&site.Kubernetes.Kubeconfig, tomlValue.text),
		"context":      into(&site.Kubernetes.Context, tomlValue.text),
		"namespace":    into(&site.Kubernetes.Namespace, tomlValue.text),
		"image":        into(&site.Kubernetes.Image, tomlValue.text),
		"pod_template": into(&site.Kubernetes.PodTemplate, tomlValue.text),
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
