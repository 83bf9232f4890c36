package server

import (
	"net/http"

	"github.com/duly-scheduler/duly/internal/ui/api"
)

// AdmitStore names the store in the answer, and reports whether the request is for it. If not, it refuses the request.
func AdmitStore(w http.ResponseWriter, r *http.Request, store string) bool {
	w.Header().Set(api.StoreHeader, store)
	if meant := r.Header.Get(api.StoreHeader); meant != "" && meant != store {
		refuse(w, http.StatusPreconditionFailed, "the state folder was replaced or restored while this command ran, "+
			"so its ids may now mean other jobs; `duly ls` lists those")
		return false
	}
	return true
}
