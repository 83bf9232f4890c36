package files

import (
	"archive/tar"
	"context"
	"io"
	"io/fs"
	"time"
)

// Archive is what an attempt has left at its site, listed and ready to be read.
type Archive struct {
	transfer *Transfer
	attempt  *AttemptFiles
	listed   Answer
}

// OpenArchive lists what an attempt has left. The error is ErrLost if the site no longer has it.
func (t *Transfer) OpenArchive(ctx context.Context, a *AttemptFiles) (*Archive, error) {
	listed, err := a.ask(ctx, Request{Op: ListKept})
	if err != nil {
		return nil, err
	}
	return &Archive{transfer: t, attempt: a, listed: listed}, nil
}

// WriteTar copies the files from the site into a tar archive. Links stay links.
func (a *Archive) WriteTar(ctx context.Context, to io.Writer) error {
	archive := tar.NewWriter(to)
	var left []Piece
	for _, entry := range a.listed.Entries {
		if entry.Mode.IsRegular() {
			left = append(left, Piece{Entry: entry})
		} else if err := archive.WriteHeader(a.header(entry)); err != nil {
			return err
		}
	}
	err := a.transfer.inBatches(ctx, left, func(batch []Piece) error { return a.copyBatch(ctx, batch, archive) })
	if err != nil {
		return err
	}
	return archive.Close()
}

func (a *Archive) copyBatch(ctx context.Context, batch []Piece, archive *tar.Writer) error {
	got, err := a.attempt.download(ctx, GetKept, batch)
	if err != nil {
		return err
	}
	for i, piece := range batch {
		if piece.Offset == 0 {
			if err := archive.WriteHeader(a.header(piece.Entry)); err != nil {
				return err
			}
		}
		if _, err := archive.Write(got[i].Data); err != nil {
			return err
		}
	}
	return nil
}

func (a *Archive) header(entry Entry) *tar.Header {
	header := &tar.Header{
		Format: tar.FormatPAX, Typeflag: tar.TypeReg, Name: entry.Path,
		Mode: int64(entry.Mode.Perm()), Size: entry.Size, ModTime: time.Unix(0, entry.Modified),
	}
	switch {
	case entry.Mode.IsDir():
		header.Typeflag = tar.TypeDir
	case entry.Mode&fs.ModeSymlink != 0:
		header.Typeflag, header.Linkname = tar.TypeSymlink, a.listed.Links[entry.Path]
	}
	return header
}
