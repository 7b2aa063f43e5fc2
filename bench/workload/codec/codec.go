// Package codec encodes and decodes one tuple of seven fields, n times over.
//
// Every contender reuses its buffer, and decodes into a zeroed value, which
// then owns its string and its bytes. The loops are written out, so that none
// pays for a call through an interface.
package codec

//go:generate go tool topoc generate

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"reflect"

	"google.golang.org/protobuf/proto"

	"github.com/topoc-dev/topoc/bench/workload/codec/peermsgp"
	"github.com/topoc-dev/topoc/bench/workload/codec/peerpb"
	"github.com/topoc-dev/topoc/bench/workload/tally"
)

func sample(number int64) Sample {
	return Sample{
		Name: "twelve bytes", Number: number, Count: 123456, Score: 0.618, Valid: true,
		Payload: []byte("thirty-two bytes of some payload"), Kind: 1234,
	}
}

// check verifies every decoded number, and the whole of the last tuple.
func check(n int64, sum *tally.Sum, last Sample) error {
	if want := sample(n - 1); !reflect.DeepEqual(last, want) {
		return fmt.Errorf("decoded %+v, want %+v", last, want)
	}
	return sum.Check(n)
}

// Topoc uses the generated AppendBinary and UnmarshalBinary.
func Topoc(n int64) (err error) {
	var (
		in, out = sample(0), Sample{}
		buf     []byte
		sum     tally.Sum
	)
	for i := range n {
		in.Number = i
		if buf, err = in.AppendBinary(buf[:0]); err != nil {
			return err
		}
		out = Sample{}
		if err = out.UnmarshalBinary(buf); err != nil {
			return err
		}
		sum.Add(out.Number, 1)
	}
	clear(buf) // spoils a value that points into it
	return check(n, &sum, out)
}

// Msgp uses MarshalMsg and UnmarshalMsg.
func Msgp(n int64) (err error) {
	var (
		in, out = peermsgp.Sample(sample(0)), peermsgp.Sample{}
		buf     []byte
		sum     tally.Sum
	)
	for i := range n {
		in.Number = i
		if buf, err = in.MarshalMsg(buf[:0]); err != nil {
			return err
		}
		out = peermsgp.Sample{}
		if _, err = out.UnmarshalMsg(buf); err != nil {
			return err
		}
		sum.Add(out.Number, 1)
	}
	clear(buf)
	return check(n, &sum, Sample(out))
}

// Protobuf uses MarshalAppend, and Unmarshal, which zeroes the message itself.
func Protobuf(n int64) (err error) {
	var (
		s   = sample(0)
		in  = &peerpb.Sample{Name: s.Name, Count: s.Count, Score: s.Score, Valid: s.Valid, Payload: s.Payload, Kind: int32(s.Kind)}
		out = new(peerpb.Sample)
		buf []byte
		sum tally.Sum
	)
	for i := range n {
		in.Number = i
		if buf, err = (proto.MarshalOptions{}).MarshalAppend(buf[:0], in); err != nil {
			return err
		}
		if err = proto.Unmarshal(buf, out); err != nil {
			return err
		}
		sum.Add(out.Number, 1)
	}
	clear(buf)
	return check(n, &sum, Sample{
		Name: out.Name, Number: out.Number, Count: out.Count, Score: out.Score, Valid: out.Valid,
		Payload: out.Payload, Kind: int16(out.Kind),
	})
}

// Gob keeps one encoder and one decoder, so the type is described only once.
func Gob(n int64) error {
	type plain Sample // without the methods, which gob would call
	var (
		in, out  = plain(sample(0)), plain{}
		buf      bytes.Buffer
		enc, dec = gob.NewEncoder(&buf), gob.NewDecoder(&buf)
		sum      tally.Sum
	)
	for i := range n {
		in.Number = i
		if err := enc.Encode(&in); err != nil {
			return err
		}
		out = plain{}
		if err := dec.Decode(&out); err != nil {
			return err
		}
		sum.Add(out.Number, 1)
	}
	return check(n, &sum, Sample(out))
}
