package daemon

import (
	"github.com/duly-scheduler/duly/internal/live/store"
)

func spentByNow() store.LastIDs { return store.SpentByNow() }
