package kept

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"

	"github.com/duly-scheduler/duly/internal/live/files"
	"github.com/duly-scheduler/duly/internal/sched/model"
)

// maxUndeclared is the most that is archived of an attempt that succeeded. Such
// files are mostly scratch, and copying more would slow every task of a sweep.
const maxUndeclared model.Bytes = 64 << 20

// Archive copies a folder from a site that cannot keep it. It never takes more than
// half of the free space, since the store shares this disk. The caller then adds the folder.
func (x *Index) Archive(ctx context.Context, folder Folder, from *files.Archive) error {
	if err := os.MkdirAll(x.dir, 0o700); err != nil {
		return err
	}
	var disk unix.Statfs_t
	if err := unix.Statfs(x.dir, &disk); err != nil {
		return err
	}
	limit := min(MaxBytes, model.Bytes(disk.Bavail)*model.Bytes(disk.Bsize)/2)
	if folder.Undeclared {
		limit = min(limit, maxUndeclared)
	}
	if folder.Usage.Bytes > limit {
		return fmt.Errorf("they hold %s, and the state folder takes only %s of them", humanize.IBytes(uint64(folder.Usage.Bytes)), humanize.IBytes(uint64(limit)))
	}
	file, err := os.OpenFile(x.path(folder.Attempt, archiveSuffix), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(from.WriteTar(ctx, file), file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return nil
}

// OpenArchive opens the tar file of a folder that is archived.
func (x *Index) OpenArchive(folder Folder) (*os.File, error) {
	return os.Open(x.path(folder.Attempt, archiveSuffix))
}
