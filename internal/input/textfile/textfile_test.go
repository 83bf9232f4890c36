package textfile_test

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/duly-scheduler/duly/internal/input/textfile"
)

func TestEveryEncodingAndLineEndGivesTheSameLines(t *testing.T) {
	want := []textfile.Line{{Number: 1, Text: "é"}, {Number: 2}, {Number: 3, Text: "b"}}
	same := func(a, b textfile.Line) bool { return a.Number == b.Number && a.Text == b.Text }
	for _, file := range []string{
		"é\n\nb\n", "é\r\n\r\nb", "é\r\rb\r", "\ufeffé\n\r\nb\n",
		"\xff\xfe\xe9\x00\r\x00\n\x00\n\x00b\x00", "\xfe\xff\x00\xe9\x00\n\x00\n\x00b",
	} {
		// One byte at a time, so that CR and LF arrive apart.
		lines := textfile.NewReader("f", iotest.OneByteReader(strings.NewReader(file)), 100)
		peeked, err := lines.Peek(2)
		if err != nil || !slices.EqualFunc(peeked, want[:2], same) {
			t.Errorf("%q: peeked %v, %v", file, peeked, err)
		}
		for _, line := range want {
			if got, err := lines.Next(); !same(got, line) || err != nil {
				t.Errorf("%q: got %v, %v; want %v", file, got, err, line)
			}
		}
		if _, err := lines.Next(); !errors.Is(err, io.EOF) {
			t.Errorf("%q: ends with %v", file, err)
		}
	}
}

func TestWhatIsNotTextOrTooLargeIsRefused(t *testing.T) {
	long := strings.Repeat("x", textfile.MaxLine)
	for _, c := range []struct{ file, want string }{
		{"a\ncaf\xe9\n", `f, line 2: "caf\xe9" is not valid UTF-8`},
		{"\ufeffcaf\xe9\n", "is not valid UTF-8"},
		{"a\x00b\x00", "f, line 1: found a NUL byte"},
		{long + "\n" + long + "x", "f, line 2: the line is longer than the limit of 1 MiB"},
		{strings.Repeat(long+"\r\n", 4), "f is larger than the limit of 3 MiB"},
	} {
		_, err := textfile.NewReader("f", strings.NewReader(c.file), 3<<20).Peek(10)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.20q: got %v, want %q", c.file, err, c.want)
		}
	}
}
