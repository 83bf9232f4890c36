package kept

import (
	"slices"
	"testing"
	"time"

	"github.com/duly-scheduler/duly/internal/live/files"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

func gibibytes(n model.Bytes) files.Usage { return files.Usage{Files: 1, Bytes: n << 30} }

// indexOf numbers some folders from 1, oldest first, and returns their index as the next daemon finds it.
func indexOf(t *testing.T, folders ...Folder) *Index {
	t.Helper()
	dir := t.TempDir()
	first := Open(dir)
	for i, folder := range folders {
		folder.Attempt = model.AttemptID(i + 1)
		if folder.Since.IsZero() {
			folder.Since = time.Now()
		}
		if err := first.Add(folder); err != nil {
			t.Fatal(err)
		}
	}
	return Open(dir)
}

func TestExcess(t *testing.T) {
	for name, c := range map[string]struct {
		folders []Folder
		want    []model.AttemptID
	}{
		"all fit":                     {[]Folder{{Usage: gibibytes(5)}, {Usage: gibibytes(5)}}, nil},
		"the oldest goes":             {[]Folder{{Usage: gibibytes(4)}, {Usage: gibibytes(4)}, {Usage: gibibytes(4)}}, []model.AttemptID{1}},
		"the newest stays when large": {[]Folder{{Usage: gibibytes(1)}, {Usage: gibibytes(50)}}, []model.AttemptID{1}},
		"a success displaces no failure": {
			[]Folder{{Usage: gibibytes(6)}, {Usage: gibibytes(3)}, {Usage: gibibytes(3), Undeclared: true}}, []model.AttemptID{3},
		},
		"other sites do not count": {[]Folder{{Usage: gibibytes(9), Site: "other"}, {Usage: gibibytes(2)}, {Usage: gibibytes(2)}}, nil},
		"lost files do not count":  {[]Folder{{Usage: gibibytes(1)}, {Usage: gibibytes(1)}, {Usage: gibibytes(50), Trouble: "too large"}}, nil},
		"too many files":           {[]Folder{{Usage: files.Usage{Files: MaxFiles}}, {Usage: files.Usage{Files: 1}}}, []model.AttemptID{1}},
	} {
		if got := indexOf(t, c.folders...).Excess(""); !slices.Equal(got, c.want) {
			t.Errorf("%s: the excess is %v, want %v", name, got, c.want)
		}
	}
}

func TestFoldersExpire(t *testing.T) {
	index := indexOf(t, Folder{Since: time.Now().Add(-files.KeptRetention - time.Minute)}, Folder{Since: time.Now().Add(-files.KeptRetention + time.Hour)})
	if err := index.Expire(); err != nil {
		t.Fatal(err)
	}
	left := Open(index.dir).Select(func(Folder) bool { return true })
	if len(left) != 1 || left[0].Attempt != 2 {
		t.Errorf("the index holds %+v", left)
	}
}
