package inspect

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/topoc-dev/topoc/internal/checkpoint"
	"github.com/topoc-dev/topoc/internal/wire"
)

// A printer streams JSON, with a line for each checkpoint and each entry of state.
type printer struct {
	w     *bufio.Writer
	d     wire.Decoder
	depth int
	empty bool // the innermost block has no line yet
	err   error
}

func writeDocument(w io.Writer, found *survey) error {
	p := &printer{w: bufio.NewWriterSize(w, 64<<10)}
	p.open("{")
	p.member("checkpoints")
	p.open("[")
	for _, s := range found.list {
		p.summary(s)
	}
	p.close("]")
	if c := found.chosen; c != nil {
		p.member("checkpoint")
		fmt.Fprint(p.w, c.ID)
		p.member("topology")
		p.quote(c.Schema.Topology)
		p.member("components")
		p.open("{")
		for _, component := range c.Schema.Components {
			p.component(c, component)
		}
		p.close("}")
	}
	p.close("}")
	p.write("\n")
	return p.w.Flush()
}

func (p *printer) summary(s summary) {
	p.line()
	fmt.Fprintf(p.w, `{"id": %d`, s.id)
	if m := s.manifest; m != nil {
		fmt.Fprintf(p.w, `, "time": "%s", "size": %d, "finished": %t`, formatTime(m.Time), m.Size(), m.Finished)
		if m.Savepoint.ID != "" {
			p.write(`, "savepoint": `)
			p.quote(m.Savepoint.ID)
		}
	}
	fmt.Fprintf(p.w, `, "damaged": %t`, s.damage != nil)
	if s.damage != nil {
		p.write(`, "problem": `)
		p.quote(s.damage.Error())
	}
	p.write("}")
}

func (p *printer) component(c *contents, component checkpoint.Component) {
	p.member(component.Name)
	p.open("{")
	p.member("tasks")
	fmt.Fprint(p.w, component.Tasks)
	if ended := c.ended[component.Name]; ended != nil {
		p.member("ended")
		p.write(strings.ReplaceAll(fmt.Sprint(ended), " ", ", "))
	}
	states := slices.DeleteFunc(slices.Clone(component.States), func(s checkpoint.State) bool {
		return s.Role == checkpoint.RoleQueued && c.entries[checkpoint.StateID{Component: component.Name, State: s.Name}] == nil
	})
	if len(states) > 0 {
		p.member("state")
		p.open("{")
		for _, state := range states {
			id := checkpoint.StateID{Component: component.Name, State: state.Name}
			p.member(state.Name)
			if state.Role == checkpoint.RoleHeld {
				p.held(c.layouts[id], c.entries[id])
			} else {
				p.state(c.layouts[id], c.entries[id])
			}
		}
		p.close("}")
	}
	if connectors := c.connectors[component.Name]; connectors != nil {
		p.member("connectors")
		p.open("{")
		for _, name := range slices.Sorted(maps.Keys(connectors)) {
			p.member(name)
			p.connector(connectors[name])
		}
		p.close("}")
	}
	p.close("}")
}

func (p *printer) state(layout checkpoint.Layout, entries []entry) {
	own, key := splitKey(layout)
	p.open("[")
	for _, e := range entries {
		p.d.Reset(e.data())
		p.beginEntry(e.section.Task)
		p.fields(own)
		if key != nil {
			p.write(`"key": `)
			p.value(key)
			p.write(", ")
		}
		p.write(`"value": `)
		p.value(layout.Value)
		p.write("}")
	}
	p.close("]")
}

// splitKey returns the fields that the runtime puts before an entry, and the user's key, if there is one.
func splitKey(layout checkpoint.Layout) (own []checkpoint.TypedField, key *checkpoint.Type) {
	if layout.Key == nil {
		return nil, nil
	}
	fields := layout.Key.Fields
	switch layout.State.Role {
	case checkpoint.RoleJoined, checkpoint.RoleQueued:
		return fields, nil
	case checkpoint.RoleWindows:
		own, fields = fields[:2], fields[2:]
	}
	switch len(fields) {
	case 0:
		return own, nil
	case 1:
		return own, fields[0].Type
	}
	return own, structOf(fields...)
}

// fields prints members of an entry, each with a comma after it.
func (p *printer) fields(fields []checkpoint.TypedField) {
	for _, field := range fields {
		p.quote(field.Name)
		p.write(": ")
		p.value(field.Type)
		p.write(", ")
	}
}

// held prints the tuples of an ordered input, each with its origin spelled out.
func (p *printer) held(layout checkpoint.Layout, entries []entry) {
	var origin string
	p.open("[")
	for _, e := range entries {
		if p.d.Reset(e.data()); p.d.Present(1) {
			origin = p.d.Text()
		}
		p.beginEntry(e.section.Task)
		p.write(`"origin": `)
		p.quote(origin)
		p.write(", ")
		p.fields(layout.Key.Fields[1:])
		p.write(`"value": `)
		p.value(layout.Value)
		p.write("}")
	}
	p.close("]")
}

func (p *printer) connector(sections []checkpoint.Section) {
	p.open("[")
	for _, s := range sections {
		var compact bytes.Buffer
		_ = json.Compact(&compact, s.Data) // loading has checked it
		p.beginEntry(s.Task)
		p.write(`"value": ` + strings.ToValidUTF8(compact.String(), "\ufffd") + "}")
	}
	p.close("]")
}

func (p *printer) beginEntry(task int) {
	p.line()
	fmt.Fprintf(p.w, `{"task": %d, `, task)
}

// write leaves a failure for the final flush to return.
func (p *printer) write(s string) { _, p.err = p.w.WriteString(s) }

func (p *printer) open(bracket string) {
	p.write(bracket)
	p.depth++
	p.empty = true
}

func (p *printer) close(bracket string) {
	if p.depth--; !p.empty {
		p.newline()
	}
	p.write(bracket)
	p.empty = false
}

// line starts the next item of a block.
func (p *printer) line() {
	if !p.empty {
		p.write(",")
	}
	p.empty = false
	p.newline()
}

func (p *printer) newline() {
	p.write("\n")
	p.write(strings.Repeat(" ", 2*p.depth))
}

func (p *printer) member(name string) {
	p.line()
	p.quote(name)
	p.write(": ")
}
