package parquet

import (
	"fmt"
	"slices"
	"time"

	pq "github.com/parquet-go/parquet-go"

	"github.com/topoc-dev/topoc/runtime/connect/record"
)

// node returns the column's Parquet type, or an error if no release has staged such a column.
func (c *column) node() (pq.Node, error) {
	var children []pq.Node
	for i := range c.Children {
		child, err := c.Children[i].node()
		if err != nil {
			return nil, err
		}
		children = append(children, child)
	}
	var node pq.Node
	switch {
	case len(children) == 0:
		node = c.leafNode()
	case c.Kind == record.KindStruct:
		node = newOrderedGroup(c.Children, children)
	case c.Kind == record.KindList && len(children) == 1:
		node = pq.List(children[0])
	case c.Kind == record.KindMap && len(children) == 2:
		node = pq.Map(children[0], children[1])
	}
	switch {
	case node == nil:
		return nil, fmt.Errorf("the column %q is of an unknown kind of %s", c.Name, c.Kind)
	case c.Optional:
		return pq.Optional(node), nil
	}
	return node, nil
}

func (c *column) leafNode() pq.Node {
	switch isWidth := slices.Contains([]int{8, 16, 32, 64}, c.Bits); {
	case c.Kind == record.KindBool:
		return pq.Leaf(pq.BooleanType)
	case c.Kind == record.KindInt && isWidth:
		return pq.Int(c.Bits)
	case c.Kind == record.KindUint && isWidth:
		return pq.Uint(c.Bits)
	case c.Kind == record.KindFloat && c.Bits == 32:
		return pq.Leaf(pq.FloatType)
	case c.Kind == record.KindFloat && c.Bits == 64:
		return pq.Leaf(pq.DoubleType)
	case c.Kind == record.KindTime && c.Unit == time.Microsecond:
		return pq.Timestamp(pq.Microsecond)
	case c.Kind == record.KindTime && c.Unit == time.Nanosecond:
		return pq.Timestamp(pq.Nanosecond)
	case c.Kind == record.KindDuration:
		return pq.Int(64)
	case c.Kind == record.KindString, c.Kind == record.KindText: // pyarrow would read an ENUM as bytes
		return pq.Encoded(pq.String(), &pq.RLEDictionary)
	case c.Kind == record.KindBytes:
		return pq.Encoded(pq.Leaf(pq.ByteArrayType), &pq.Plain)
	case c.Kind == record.KindJSON:
		return pq.Encoded(pq.JSON(), &pq.Plain)
	}
	return nil
}

// An orderedGroup keeps its fields as they are declared. A [pq.Group] sorts them by name.
type orderedGroup struct {
	pq.Group
	fields []pq.Field
}

func newOrderedGroup(columns []column, nodes []pq.Node) orderedGroup {
	g := orderedGroup{Group: pq.Group{}}
	for i, c := range columns {
		g.Group[c.Name] = nodes[i]
		g.fields = append(g.fields, pq.Group{c.Name: nodes[i]}.Fields()...)
	}
	return g
}

func (g orderedGroup) Fields() []pq.Field { return g.fields }
