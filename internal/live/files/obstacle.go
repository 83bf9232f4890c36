package files

import (
	"errors"
	"slices"
	"syscall"
)

// errInTheWay ends the message about something at home that has an output's name.
var errInTheWay = errors.New("move that away")

// FailedAtHome reports whether outputs did not come home for a cause on this
// machine that its user can remove. A site's errors arrive as text, so a system error is this machine's.
func FailedAtHome(err error) bool {
	removable := []error{
		errInTheWay, syscall.EEXIST, syscall.EISDIR, syscall.ENOTDIR, syscall.ENOTEMPTY,
		syscall.ENOSPC, syscall.EDQUOT, syscall.EMFILE, syscall.ENFILE,
		syscall.EACCES, syscall.EPERM, syscall.EROFS,
		syscall.ENOENT, syscall.EIO, syscall.ESTALE, syscall.ENOTCONN,
	}
	return slices.ContainsFunc(removable, func(cause error) bool { return errors.Is(err, cause) })
}
