package subsystems

import (
	"bytes"
	"encoding/json"
	"fmt"
	"sync"
)

// A strictDecoder refuses a field that the type lacks, since a misspelt one would otherwise be zero in silence.
type strictDecoder struct {
	*json.Decoder
	input bytes.Reader
}

// strictDecoders have read all their input. Making one costs more than decoding a small argument.
var strictDecoders = sync.Pool{New: func() any {
	d := &strictDecoder{}
	d.Decoder = json.NewDecoder(&d.input)
	d.DisallowUnknownFields()
	return d
}}

func unmarshalStrictly(text json.RawMessage, into any) error {
	const worthKeeping = 4 << 10
	d := strictDecoders.Get().(*strictDecoder)
	d.input.Reset(text)
	start := d.InputOffset()
	if err := d.Decode(into); err != nil {
		return err
	}
	rest := text[d.InputOffset()-start:]
	if more := bytes.TrimSpace(rest); len(more) > 0 {
		return fmt.Errorf("%.20q follows its end", more)
	}
	if len(rest) == 0 && len(text) <= worthKeeping {
		d.input.Reset(nil)
		strictDecoders.Put(d)
	}
	return nil
}
