package input

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/duly-scheduler/duly/internal/input/tomlfile"
	"github.com/duly-scheduler/duly/internal/spec/wording"
)

var gpuName = regexp.MustCompile(`^(0|[1-9]\d*|(GPU|MIG)-[\w/-]+)$`)

// VisibleGPUs returns the devices that a value of CUDA_VISIBLE_DEVICES names, each once.
// Like CUDA, it stops at the first entry that names no device, such as -1.
func VisibleGPUs(list string) (devices []string) {
	for device := range strings.FieldsSeq(strings.ReplaceAll(list, ",", " ")) {
		if !gpuName.MatchString(device) {
			break
		}
		if !slices.Contains(devices, device) {
			devices = append(devices, device)
		}
	}
	return devices
}

// readGpuDevices reads a list of indexes and UUIDs, or one text with commas.
func readGpuDevices(v tomlfile.Value) ([]string, error) {
	entries, isList := v.Raw.([]any)
	if !isList {
		entries = []any{v.Raw}
	}
	var devices []string
	for _, entry := range entries {
		for device := range strings.FieldsSeq(strings.ReplaceAll(fmt.Sprint(entry), ",", " ")) {
			if !gpuName.MatchString(device) {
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
