// Package peermsgp has the codec workload's tuple for tinylib/msgp.
package peermsgp

//go:generate go tool msgp -io=false -tests=false
//msgp:tuple Sample

// Sample is encoded as an array, without its field names.
type Sample struct {
	Name    string
	Number  int64
	Count   int32
	Score   float64
	Valid   bool
	Payload []byte
	Kind    int16
}
