package runner

import (
	"syscall"
	"testing"
	"time"
)

func TestShortageIn(t *testing.T) {
	for text, want := range map[string]shortage{
		"OSError: [Errno 28] No space left on device\n":                            ofDisk,
		"cp: error writing 'x': Disk quota exceeded\r\n":                           ofQuota,
		"terminate called after throwing an instance\n  what():  std::bad_alloc\n": ofMemory,
		"Error: cannot allocate vector of size 74.5 Gb\nExecution halted\n":        ofMemory,
		"out of memory, halving the batch\n1\n2\n3\n4\nKeyError: 'x'\n":            "",
		"": "",
	} {
		if got := shortageIn(text); got != want {
			t.Errorf("%q reads as %q, want %q", text, got, want)
		}
	}
}

func TestKillWatch(t *testing.T) {
	const killed, childKilled, failed = syscall.WaitStatus(syscall.SIGKILL), 137 << 8, 1 << 8
	count, began := 7, time.Now()
	watch := memoryKillCounter{read: func() int { return count }}
	watch.refresh(began)
	check := func(status syscall.WaitStatus, after time.Duration, want bool) {
		t.Helper()
		if got := watch.explains(status, began, began.Add(after)); got != want {
			t.Errorf("status %#x after %v is put down to memory: %v", status, after, got)
		}
	}
	check(killed, time.Second, false)
	count++
	check(killed, 2*time.Second, true)
	check(childKilled, 3*time.Second, true)
	check(failed, 3*time.Second, false)
	check(killed, time.Hour, false)
}
