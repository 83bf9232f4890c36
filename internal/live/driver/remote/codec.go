package remote

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"net/rpc"

	"github.com/duly-scheduler/duly/internal/live/codec"
)

// rpcCodec is net/rpc's codec at both ends of a stream. Each call and each
// answer is two frames: a header and a body. A frame is a varint with its
// length, and then that many bytes of CBOR.
type rpcCodec struct {
	io.WriteCloser
	from *bufio.Reader
}

type header struct {
	Method string `cbor:"method"`
	Number uint64 `cbor:"number"` // An answer has the number of its call.
	Error  string `cbor:"error,omitempty"`
}

func newCodec(stream io.ReadWriteCloser) rpcCodec { return rpcCodec{stream, bufio.NewReader(stream)} }

func (c rpcCodec) WriteRequest(r *rpc.Request, body any) error {
	return c.writeFrames(header{Method: r.ServiceMethod, Number: r.Seq}, body)
}

func (c rpcCodec) WriteResponse(r *rpc.Response, body any) error {
	return c.writeFrames(header{Method: r.ServiceMethod, Number: r.Seq, Error: r.Error}, body)
}

func (c rpcCodec) ReadRequestHeader(r *rpc.Request) error {
	var h header
	err := c.readFrame(&h)
	*r = rpc.Request{ServiceMethod: h.Method, Seq: h.Number}
	return err
}

func (c rpcCodec) ReadResponseHeader(r *rpc.Response) error {
	var h header
	err := c.readFrame(&h)
	*r = rpc.Response{ServiceMethod: h.Method, Seq: h.Number, Error: h.Error}
	return err
}

func (c rpcCodec) ReadRequestBody(body any) error  { return c.readFrame(body) }
func (c rpcCodec) ReadResponseBody(body any) error { return c.readFrame(body) }

// writeFrames sends the values in one write, so that a small call is one packet.
func (c rpcCodec) writeFrames(values ...any) error {
	var frames []byte
	for _, value := range values {
		data, err := codec.Marshal(value)
		if err != nil {
			return err
		}
		frames = binary.AppendUvarint(frames, uint64(len(data)))
		frames = append(frames, data...)
	}
	_, err := c.Write(frames)
	return err
}

// readFrame decodes the next frame, or skips it if into is nil.
func (c rpcCodec) readFrame(into any) error {
	length, err := binary.ReadUvarint(c.from)
	if err != nil {
		return err
	}
	var data bytes.Buffer // It grows with what arrives, so a garbled length takes no memory.
	if _, err := io.CopyN(&data, c.from, int64(length)); err != nil || into == nil {
		return err
	}
	return codec.Unmarshal(data.Bytes(), into)
}
