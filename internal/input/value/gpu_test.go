package value

import (
	"strings"
	"testing"
)

func TestVisibleGPUs(t *testing.T) {
	for list, want := range map[string]string{"": "", "2, 0": "2 0", "GPU-a1,-1,5": "GPU-a1", "1,1,MIG-GPU-a1/2/0": "1 MIG-GPU-a1/2/0", "NoDevFiles": ""} {
		if got := strings.Join(VisibleGPUs(list), " "); got != want {
			t.Errorf("%q names %q, want %q", list, got, want)
		}
	}
}
