package kube

import (
	"slices"
	"strconv"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// These are the parts of the API's objects that duly reads. JSON's names differ only in case.

// The labels on all that duly makes.
const (
	ownerLabel  = "duly-owner" // tells the daemons that use a namespace apart
	workerLabel = "duly-worker"
)

// dulyName names duly's container in a pod, and the volume that is its workdir.
const dulyName = "duly"

type uid string

type metadata struct {
	Name, ResourceVersion, DeletionTimestamp string
	UID                                      uid
	Labels                                   map[string]string
}

func (m metadata) worker() model.WorkerID {
	id, _ := strconv.ParseInt(m.Labels[workerLabel], 10, 64) // no worker is 0
	return model.WorkerID(id)
}

type condition struct{ Type, Status, Reason, Message string }

type conditions []condition

// find returns a condition if it has that status, and otherwise nil.
func (all conditions) find(kind, status string) *condition {
	if i := slices.IndexFunc(all, func(c condition) bool { return c.Type == kind && c.Status == status }); i >= 0 {
		return &all[i]
	}
	return nil
}

type job struct {
	Metadata metadata
	Spec     struct{ Suspend bool }
	Status   struct{ Failed, Succeeded int }
}

type pod struct {
	Metadata metadata
	Spec     struct {
		NodeName   model.NodeName
		Containers []struct {
			Name, Image  string
			VolumeMounts []struct{ Name, MountPath string }
		}
	}
	Status struct {
		Phase, Reason, Message                   string
		Conditions                               conditions
		InitContainerStatuses, ContainerStatuses []containerStatus
	}
}

type containerStatus struct {
	Name, Image string
	State       containerState
}

// containerState has at most one field set.
type containerState struct {
	Waiting    *struct{ Reason, Message string }
	Running    *struct{}
	Terminated *struct {
		Reason, Message string
		ExitCode        int
	}
}

type event struct {
	InvolvedObject  struct{ UID uid }
	Reason, Message string
}

// state is that of duly's container. A sidecar may outlive it.
func (p *pod) state() containerState {
	for _, c := range p.Status.ContainerStatuses {
		if c.Name == dulyName {
			return c.State
		}
	}
	return containerState{}
}

// imageAndWorkdir returns the image and the workdir that the pod was made with, whatever the site's are now.
func (p *pod) imageAndWorkdir() (image, workdir string) {
	for _, c := range p.Spec.Containers {
		for _, mount := range c.VolumeMounts {
			if c.Name == dulyName && mount.Name == dulyName {
				return c.Image, mount.MountPath
			}
		}
	}
	return "", ""
}

func (p *pod) ended() bool {
	return p.state().Terminated != nil || p.Status.Phase == "Failed" || p.Status.Phase == "Succeeded"
}

// awaitsReason reports whether the kubelet has yet to say why a pod's only container has
// ended. It holds the reason for an eviction back until it changes the pod's phase.
func (p *pod) awaitsReason() bool {
	return p.Status.Phase == "Running" && len(p.Spec.Containers) == 1 && !p.isBeingDeleted()
}

func (p *pod) isBeingDeleted() bool { return p.Metadata.DeletionTimestamp != "" }
