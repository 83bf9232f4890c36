package value

import (
	"regexp"
	"slices"
	"strings"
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

// IsGPU reports whether a word is the index or the UUID of a GPU.
func IsGPU(word string) bool { return gpuName.MatchString(word) }
