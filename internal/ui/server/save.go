package server

import (
	"github.com/duly-scheduler/duly/internal/sched/model"
	"github.com/duly-scheduler/duly/internal/spec"
	"github.com/duly-scheduler/duly/internal/ui/api"
)

func saveOf(save model.Save) api.Save {
	return api.Save{
		Number: save.Count, At: spec.TimeOf(save.At), Signalled: orNull(save.Signalled),
		Took: orNull(save.Took.Seconds()), Copied: save.Copied.Seconds(), Size: save.Size,
	}
}
