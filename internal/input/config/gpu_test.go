package config

import (
	"strings"
	"testing"
)

func TestGPUDevices(t *testing.T) {
	for keys, want := range map[string]struct {
		devices string
		gpus    int
		trouble string
	}{
		"gpu_devices = 2":                   {devices: "2", gpus: 1},
		"gpu_devices = [2, 'GPU-a1']":       {devices: "2 GPU-a1", gpus: 2},
		"gpu_devices = '2, 3'\ngpus = 1":    {devices: "2 3", gpus: 1},
		"gpu_devices = [2]\ngpus = 2":       {trouble: "gpu_devices names only 1"},
		"gpu_devices = [2, 2]":              {trouble: "twice"},
		"gpu_devices = '0-3'":               {trouble: "names no GPU"},
		"gpu_devices = []":                  {trouble: "gpus = 0"},
		"gpu_devices = [0]\nkind = 'slurm'": {trouble: "does not apply"},
	} {
		sites, err := ReadSites("sites.toml", strings.NewReader("[sites.a]\n"+keys), TestEngines)
		switch {
		case err != nil || want.trouble != "":
			if err == nil || want.trouble == "" || !strings.Contains(err.Error(), want.trouble) {
				t.Errorf("%q gives the error %v, want %q", keys, err, want.trouble)
			}
		case strings.Join(sites[0].GPUDevices, " ") != want.devices || sites[0].Capacity.GPUs != want.gpus || !sites[0].Given.GPUs:
			t.Errorf("%q gives %+v", keys, sites[0])
		}
	}
}
