// Package codec writes the values that JSON does not suit, as CBOR. A string
// keeps every byte, UTF-8 or not, and file data does not grow.
//
// A field's key is its cbor tag, or else its json tag. Give no pointer the
// omitempty option: CBOR would also leave out a pointer to zero.
package codec

import (
	"math"

	"github.com/fxamacker/cbor/v2"
)

// The options are constant and valid, so neither call fails.
var (
	encoding, _ = cbor.EncOptions{String: cbor.StringToByteString}.EncMode()
	decoding, _ = cbor.DecOptions{
		ByteStringToString: cbor.ByteStringToStringAllowed,
		MaxArrayElements:   math.MaxInt32, // A folder may hold more files than the default allows.
		MaxMapPairs:        math.MaxInt32,
	}.DecMode()
)

// Marshal encodes a value.
func Marshal(value any) ([]byte, error) { return encoding.Marshal(value) }

// Unmarshal decodes data into the value that a pointer points at.
func Unmarshal(data []byte, pointer any) error { return decoding.Unmarshal(data, pointer) }
