package golden

import (
	"testing"

	"github.com/topoc-dev/topoc/codegen"
)

// Random topologies seldom draw these. Each has the fields of a stream's Go struct, and components that take it.
var unusual = []struct{ name, fields, components string }{
	{
		"distinct of an optional array", "Pair *[2]int; Digest **[4]byte; Names *[2][]string",
		"window w { in S by global; tumbling 1s; out R { a distinct(pair); b distinct(digest, pair); c distinct(names) } }",
	},
	{
		"two sorts of marshalling in one loop", "Lines []struct{ ID uuid.UUID; Link *url.URL }",
		"bolt sink { in S by fields(lines) }",
	},
}

const unusualFile = `package p

import (
	"net/url"
	gotime "time"

	"github.com/google/uuid"
)

var _ func(url.URL, uuid.UUID)
`

func TestUnusualGoStructsTypeCheck(t *testing.T) {
	imports, err := randomImports()
	must(t, err)
	for _, c := range unusual {
		t.Run(c.name, func(t *testing.T) {
			own := unusualFile + "type S struct { At gotime.Time; " + c.fields + " }"
			source := "topology x\nstream S timed(at) = S\nspout src { out S; watermark lag 0s; on_late skip }\n" + c.components
			results, err := imports.Check([]string{source}, randomPackage.Path, own)
			must(t, err)
			code, err := codegen.Generate(results[0].Topology, randomPackage)
			must(t, err)
			_, err = imports.With(randomPackage.Path, string(code), own)
			must(t, err)
		})
	}
}
