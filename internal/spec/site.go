package spec

import (
	"cmp"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// SiteKind says which engine runs a site's work.
type SiteKind string

// The kinds of site.
const (
	KindLocal      SiteKind = "local"
	KindSSH        SiteKind = "ssh"
	KindSlurm      SiteKind = "slurm"
	KindKubernetes SiteKind = "kubernetes"
)

// Site is one entry of sites.toml, with defaults filled in. Use Complete for
// the SiteSpec to schedule by, since the embedded one lacks what was left out.
type Site struct {
	model.SiteSpec
	Kind  SiteKind
	Given Given

	Host      string // of an SSH site, its name unless set
	SSHConfig string
	Setup     string
	Shared    bool // it sees the submitter's files; unless set, true if it is reached without a network
	Workdir   string
	Runner    string
	Heartbeat model.Duration

	GPUDevices []string `json:"gpu_devices,omitempty"` // the only GPUs that it may use; nil unless given

	Slurm      Slurm
	Kubernetes Kubernetes
}

// Given says which parts of a site's capacity its entry states.
type Given struct{ CPUs, Memory, GPUs bool }

// Slurm holds the keys of a Slurm site.
type Slurm struct {
	Partition, Account, QOS string
	SbatchArgs              []string
}

// Kubernetes holds the keys of a Kubernetes site.
type Kubernetes struct {
	Kubeconfig, Context, Namespace, Image, PodTemplate string
}

// NewSite returns a site as an entry with no keys describes it.
func NewSite(name model.SiteName) Site {
	return Site{
		SiteSpec:  model.SiteSpec{Name: name, Speed: 1, LostAfter: 2 * model.Minute},
		Kind:      KindLocal,
		Shared:    true,
		Heartbeat: 5 * model.Second,
	}
}

// Complete returns the site's spec, taking from found whatever was left out.
// Memory that is neither given nor found sets no limit.
func (s Site) Complete(found model.Supply) model.SiteSpec {
	spec := s.SiteSpec
	spec.Images = s.Kind == KindKubernetes
	if !s.Given.CPUs {
		spec.Capacity.CPUs = found.CPUs
	}
	if !s.Given.Memory {
		spec.Capacity.Memory = cmp.Or(found.Memory, model.AnyMemory)
	}
	if !s.Given.GPUs {
		spec.Capacity.GPUs = found.GPUs
	}
	if s.Batch != nil || found.Node.CPUs > 0 {
		spec.Batch = s.queue(spec.Capacity, found)
	}
	return spec
}

// queue returns the site's batch queue. Its entry can narrow what was found, and never widen it.
func (s Site) queue(share model.Resources, found model.Supply) *model.Batch {
	batch := *cmp.Or(s.Batch, &model.Batch{TimeLimit: model.Forever})
	batch.Narrow = found.Narrow && batch.Node.CPUs == 0
	node := cmp.Or(found.Node, share)
	node.CPUs = cmp.Or(batch.Node.CPUs, node.CPUs)
	batch.Node = node.Min(cmp.Or(found.Node, node))
	batch.Nodes = found.Nodes
	batch.TimeLimit = min(batch.TimeLimit, cmp.Or(found.TimeLimit, model.Forever))
	return &batch
}
