package kube

import (
	"context"

	"github.com/duly-scheduler/duly/internal/live/driver"
	"github.com/duly-scheduler/duly/internal/live/driver/local"
	"github.com/duly-scheduler/duly/internal/spec"
)

// The keys of sites.toml that only a Kubernetes site has.
const (
	kubeconfigKey  = "kubeconfig"
	contextKey     = "context"
	namespaceKey   = "namespace"
	imageKey       = "image"
	podTemplateKey = "pod_template"
)

// Engine is the kind of site that is a Kubernetes namespace.
var Engine = driver.Engine{
	Engine: spec.Engine{
		Kind:   "kubernetes",
		Traits: spec.Traits{RunsImages: true, Ephemeral: true},
		Options: []spec.SiteKey{
			{Name: kubeconfigKey, Form: spec.FormFile, Usage: "the kubeconfig `FILE`"},
			{Name: contextKey, Usage: "the context's `NAME`"},
			{Name: namespaceKey, Usage: "the namespace's `NAME`"},
			{Name: imageKey, Usage: "the `IMAGE` that tasks run in"},
			{Name: podTemplateKey, Form: spec.FormFile, Usage: "a `FILE` that pods are made from"},
		},
	},
	Opener: func(duly driver.Installation) driver.Opener {
		clusters := NewClusters(context.Background(), duly.Home, duly.Program)
		return func(site spec.Site) (driver.Driver, error) { return clusters.Driver(site) }
	},
	OpenRemote: func(remote driver.RemoteSite) (driver.Driver, error) {
		remote.Runner = announceRunner(remote.Site.Workdir, remote.Runner)
		return local.OpenHost(remote)
	},
	CompleteKeys: addCurrentContext,
}
