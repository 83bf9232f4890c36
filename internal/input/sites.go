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

	"github.com/duly-scheduler/duly/internal/input/table"
	"github.com/duly-scheduler/duly/internal/input/text"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// siteName is safe in a path, a URL and a list of sites.
var siteName = regexp.MustCompile(`^[\pL\d][\pL\d_.-]*$`)

// longestSiteName is not in the pattern, where it would add milliseconds to each start of duly.
const longestSiteName = 63

// defaultSite is the site that there is while sites.toml lists none.
const defaultSite model.SiteName = "local"

func checkSiteName(name string) error {
	if !siteName.MatchString(name) || len([]rune(name)) > longestSiteName {
		return fmt.Errorf("%s cannot name a site; use up to 63 letters, digits, dots, - and _, starting with a letter or digit", text.Quote(name))
	}
	return nil
}

// UnknownSite returns the error for a name that is none of the known sites.
func UnknownSite(name string, known []string) error {
	return fmt.Errorf("there is no site %s; %s", text.Quote(name), choices(name, known))
}

// LoadSites reads a sites.toml, in file order. No file means one site, "local".
func LoadSites(path string) ([]Site, error) {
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
func ReadSites(name string, r io.Reader) ([]Site, error) {
	lines := text.NewReader(name, r, MaxConfigFile)
	root, err := readTOML(lines)
	if err != nil {
		return nil, err
	}
	var entries []*node
	for _, top := range root.children {
		if table.Key(top.key) != "sites" || !top.isTable() {
			return nil, lines.Errorf(top.line, "%s is out of place; start each site with a line like [sites.lab]", text.Quote(top.key))
		}
		entries = append(entries, top.children...)
	}
	if len(entries) == 0 {
		return []Site{newSite(defaultSite)}, nil
	}
	slices.SortStableFunc(entries, func(a, b *node) int { return a.line - b.line })

	sites := make([]Site, len(entries))
	seen := map[string]int{}
	for i, entry := range entries {
		folded := strings.ToLower(entry.key)
		switch misnamed := checkSiteName(entry.key); {
		case !entry.isTable():
			return nil, lines.Errorf(entry.line, "%s belongs to no site; start each site with a line like [sites.lab]", text.Quote(entry.key))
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

func readSite(lines *text.Reader, entry *node) (Site, error) {
	site := newSite(model.SiteName(entry.key))
	batch := model.Batch{TimeLimit: model.Forever}
	prefix := "site " + entry.key + ": "
	setters := siteSetters(&site, &batch)
	for _, child := range entry.children {
		if child.isTable() && setters[table.Key(child.key)] == nil {
			return Site{}, lines.Errorf(child.line, "%sa site holds no tables; quote a name with dots, as in [sites.%q]", prefix, entry.key+"."+child.key)
		}
	}
	given, err := entry.decode(lines, prefix, setters)
	if err != nil {
		return Site{}, err
	}
	// A host on a site that is local by default would run its work on the wrong machine.
	for _, child := range entry.children {
		if kinds := kindsWith(table.Key(child.key)); kinds != nil && !slices.Contains(kinds, site.Kind) {
			return Site{}, lines.Errorf(child.line, "%s%s does not apply to kind %q; set kind = %q, or remove it", prefix, child.key, site.Kind, kinds[0])
		}
	}

	site.Given = Given{CPUs: given["cpus"] > 0, Memory: given["memory"] > 0, GPUs: given["gpus"] > 0}
	if devices := len(site.GPUDevices); devices > 0 && !site.Given.GPUs {
		site.Capacity.GPUs, site.Given.GPUs = devices, true
	} else if devices > 0 && site.Capacity.GPUs > devices {
		return Site{}, lines.Errorf(given["gpus"], "%sgpus is %d, but gpu_devices names only %d; change one of the two", prefix, site.Capacity.GPUs, devices)
	}
	if given["node_cpus"]+given["queue_wait"]+given["time_limit"] > 0 {
		site.Batch = &batch
	}
	if site.Kind == KindSSH && site.Host == "" {
		site.Host = entry.key
	}
	if given["shared"] == 0 {
		site.Shared = site.Host == "" && site.Kind != KindKubernetes
	}
	if strings.HasPrefix(site.Host, "-") {
		return Site{}, lines.Errorf(given["host"], "%shost: ssh would read %s as an option; put options in the file that ssh_config names", prefix, text.Quote(site.Host))
	}
	if given["heartbeat"] == 0 {
		site.Heartbeat = min(site.Heartbeat, site.LostAfter.Over(3))
	} else if site.LostAfter <= site.Heartbeat {
		return Site{}, lines.Errorf(given["heartbeat"], "%sheartbeat (%gs) must be shorter than lost_after (%gs); change one of the two",
			prefix, site.Heartbeat.Seconds(), site.LostAfter.Seconds())
	}
	return site, nil
}

func siteSetters(site *Site, batch *model.Batch) map[string]setter {
	kinds := []string{string(KindLocal), string(KindSSH), string(KindSlurm), string(KindKubernetes)}
	return map[string]setter{
		"kind":       into(&site.Kind, oneOf[SiteKind](kinds)),
		"cpus":       into(&site.Capacity.CPUs, count(1)),
		"memory":     into(&site.Capacity.Memory, value.memory),
		"gpus":       into(&site.Capacity.GPUs, count(0)),
		"speed":      into(&site.Speed, value.speed),
		"bandwidth":  into(&site.Bandwidth, value.bandwidth),
		"price":      into(&site.Price, value.price),
		"group":      into(&site.Group, value.text),
		"labels":     into(&site.Labels, value.labels),
		"setup":      into(&site.Setup, value.text),
		"shared":     into(&site.Shared, value.boolean),
		"workdir":    into(&site.Workdir, value.text),
		"runner":     into(&site.Runner, value.text),
		"heartbeat":  into(&site.Heartbeat, value.duration),
		"lost_after": into(&site.LostAfter, value.duration),

		"gpu_devices": into(&site.GPUDevices, value.gpuDevices),

		"node_cpus":  into(&batch.Node.CPUs, count(1)),
		"queue_wait": into(&batch.QueueWait, value.durationOrZero),
		"time_limit": into(&batch.TimeLimit, value.duration),

		"host":       into(&site.Host, value.text),
		"ssh_config": into(&site.SSHConfig, value.text),

		"partition":   into(&site.Slurm.Partition, value.text),
		"account":     into(&site.Slurm.Account, value.text),
		"qos":         into(&site.Slurm.QOS, value.text),
		"sbatch_args": into(&site.Slurm.SbatchArgs, value.arguments),

		"kubeconfig":   into(&site.Kubernetes.Kubeconfig, value.text),
		"context":      into(&site.Kubernetes.Context, value.text),
		"namespace":    into(&site.Kubernetes.Namespace, value.text),
		"image":        into(&site.Kubernetes.Image, value.text),
		"pod_template": into(&site.Kubernetes.PodTemplate, value.text),
	}
}

// kindsWith returns the kinds of site that take a key, or nil if all do.
func kindsWith(key string) []SiteKind {
	switch key {
	case "gpu_devices":
		return []SiteKind{KindLocal, KindSSH}
	case "host", "ssh_config":
		return []SiteKind{KindSSH, KindSlurm}
	case "partition", "account", "qos", "sbatch_args":
		return []SiteKind{KindSlurm}
	case "kubeconfig", "context", "namespace", "image", "pod_template":
		return []SiteKind{KindKubernetes}
	}
	return nil
}
