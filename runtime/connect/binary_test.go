package connect_test

import (
	"context"
	"testing"

	"github.com/topoc-dev/topoc/runtime/connect"
	"github.com/topoc-dev/topoc/runtime/topo"
	"github.com/topoc-dev/topoc/runtime/topoimpl"
)

func TestATaskHasTheBinaryFormatOfItsOwnStream(t *testing.T) {
	spout := func(name string) topoimpl.Spout {
		stream := texts()
		stream.Name, stream.Append = name, func(_ string, b []byte) ([]byte, error) { return append(b, name...), nil }
		return topoimpl.Spout{Name: name, Parallelism: 1, Outputs: []topoimpl.Output{stream}, New: func(task *topo.Task) (topo.Spout, error) {
			encode, err := connect.BinaryEncoder[string](task)
			if err != nil {
				return nil, err
			}
			if got, err := encode(nil, ""); string(got) != name || err != nil {
				t.Errorf("%s has the format of %q, %v", name, got, err)
			}
			return topo.SpoutFunc(func(context.Context) error { return topo.ErrDone }), nil
		}}
	}
	noError(t, topoimpl.NewTopology("test", spout("first"), spout("second")).Run(t.Context()))
}
