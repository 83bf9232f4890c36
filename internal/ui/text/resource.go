package text

import (
	"fmt"

	"github.com/duly-scheduler/duly/internal/sched/model"
)

// Amount spells out so much of a resource.
func Amount(resource model.Resource, amount float64) string {
	switch resource {
	case model.CPU:
		return Count(int(amount), "CPU")
	case model.GPU:
		return Count(int(amount), "GPU")
	default:
		return Size(new(model.Bytes(amount))) + " of memory"
	}
}

// InUse says how much is in use of the resource that is nearest to running out.
func InUse(used, capacity model.Load) string {
	scarce, _ := used.Scarcest(capacity)
	part := fmt.Sprint(int(used[scarce]))
	if scarce == model.RAM {
		part = Size(new(model.Bytes(used[scarce])))
	}
	return part + " of " + Amount(scarce, capacity[scarce]) + " in use"
}
