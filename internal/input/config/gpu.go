package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/duly-scheduler/duly/internal/input/tomlfile"
	"github.com/duly-scheduler/duly/internal/input/value"
	"github.com/duly-scheduler/duly/internal/spec/wording"
)

// readGpuDevices reads a list of indexes and UUIDs, or one text with commas.
func readGpuDevices(v tomlfile.Value) ([]string, error) {
	entries, isList := v.Raw.([]any)
	if !isList {
		entries = []any{v.Raw}
	}
	var devices []string
	for _, entry := range entries {
		for device := range strings.FieldsSeq(strings.ReplaceAll(fmt.Sprint(entry), ",", " ")) {
			if !value.IsGPU(device) {
				return nil, fmt.Errorf("%s names no GPU; give indexes or UUIDs as `nvidia-smi -L` lists them, such as [2, 3]", wording.Quote(device))
			}
			if slices.Contains(devices, device) {
				return nil, fmt.Errorf("%s is listed twice; list each GPU once", wording.Quote(device))
			}
			devices = append(devices, device)
		}
	}
	if len(devices) == 0 {
		return nil, v.Want("at least one GPU, such as [2, 3], or else set gpus = 0")
	}
	return devices, nil
}
