package parquet

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"time"

	pq "github.com/parquet-go/parquet-go"
)

// Parquet has no type for durations, so writers say in the metadata which integers are.
const (
	// durationsKey has a JSON list of the indexes of the leaves that count nanoseconds.
	durationsKey = "topoc.durations"
	arrowKey     = "ARROW:schema"
)

// durationUnits returns, by the index of a leaf, the units that a file states.
func durationUnits(file *pq.File) map[int]time.Duration {
	units := map[int]time.Duration{}
	var leaves []int
	if text, ok := file.Lookup(durationsKey); ok && json.Unmarshal([]byte(text), &leaves) == nil {
		for _, leaf := range leaves {
			units[leaf] = time.Nanosecond
		}
	}
	if text, ok := file.Lookup(arrowKey); ok {
		for leaf, unit := range arrowUnits(text, len(file.Schema().Columns())) {
			if unit != 0 {
				units[leaf] = unit
			}
		}
	}
	return units
}

// The places of what is needed in Arrow's Message.fbs and Schema.fbs.
const (
	arrowPrefix        = 8 // a marker and a length, before the message
	arrowMessageHeader = 2
	arrowSchemaFields  = 1
	arrowFieldTypeTag  = 2
	arrowFieldType     = 3
	arrowFieldChildren = 5
	arrowDurationTag   = 18
	arrowDurationUnit  = 0
)

// arrowUnits returns a unit for each leaf of an Arrow schema, zero if it is no duration.
// It returns nil for a schema that it cannot read, or that has another number of leaves.
func arrowUnits(text string, leaves int) (units []time.Duration) {
	defer func() {
		if recover() != nil || len(units) != leaves {
			units = nil
		}
	}()
	data, _ := base64.StdEncoding.DecodeString(text)
	b := flatBuffer(data[arrowPrefix:])
	var walk func(fields []int)
	walk = func(fields []int) {
		for _, field := range fields {
			switch children, tag := b.tables(field, arrowFieldChildren), b.slot(field, arrowFieldTypeTag); {
			case len(units) > leaves:
				return
			case len(children) > 0:
				walk(children)
			case b[tag] != arrowDurationTag:
				units = append(units, 0)
			default:
				unit := time.Millisecond
				if at := b.slot(b.follow(b.slot(field, arrowFieldType)), arrowDurationUnit); at != 0 {
					unit = [...]time.Duration{time.Second, time.Millisecond, time.Microsecond, time.Nanosecond}[b[at]]
				}
				units = append(units, unit)
			}
		}
	}
	walk(b.tables(b.follow(b.slot(b.follow(0), arrowMessageHeader)), arrowSchemaFields))
	return units
}

// A flatBuffer is read by offsets. Its methods panic if it is malformed.
type flatBuffer []byte

func (b flatBuffer) uint32(at int) int { return int(binary.LittleEndian.Uint32(b[at:])) }
func (b flatBuffer) uint16(at int) int { return int(binary.LittleEndian.Uint16(b[at:])) }
func (b flatBuffer) follow(at int) int { return at + b.uint32(at) }

// slot returns where a table's field is, or 0 if it is left out.
func (b flatBuffer) slot(table, field int) int {
	vtable := table - int(int32(b.uint32(table)))
	if entry := 4 + 2*field; entry < b.uint16(vtable) && b.uint16(vtable+entry) != 0 {
		return table + b.uint16(vtable+entry)
	}
	return 0
}

// tables returns those in a field that is a vector.
func (b flatBuffer) tables(table, field int) (tables []int) {
	if at := b.slot(table, field); at != 0 {
		vector := b.follow(at)
		for i := range b.uint32(vector) {
			tables = append(tables, b.follow(vector+4+4*i))
		}
	}
	return tables
}
