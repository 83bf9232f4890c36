package server

import (
	"time"

	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/ui/api"
)

func durationOf(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }

func resourcesOf(r model.Resources) api.Resources {
	if r.Memory >= model.AnyMemory {
		r.Memory = 0
	}
	return api.Resources{CPUs: r.CPUs, Memory: orNull(r.Memory), GPUs: r.GPUs}
}

// orNull returns nil for the zero value.
func orNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

// each converts a list. The result is never nil, so an empty one is [] in JSON.
func each[From, To any](list []From, convert func(From) To) []To {
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}

// listed returns a list that is [] in JSON when empty.
func listed[T any](list []T) []T { return append([]T{}, list...) }
