package parser

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const formatted = `// Counts the words of a text.
topology wordcount

stream Line { text string }
stream Word { word string }

// The total for one word.
stream Count {
	word  string
	count long
}

spout lines {
	out Line
}

bolt split {
	parallelism 2
	in Line by shuffle
	out Word
}

bolt count {
	parallelism 4
	in Word by fields(word)
	out Count
}

bolt report {
	in Count by global
}
`

func TestFormat(t *testing.T) {
	const top = "topology t\n\n"
	for name, c := range map[string]struct{ in, want string }{
		"fixed point": {formatted, formatted},
		"encoding":    {"\ufeff" + strings.ReplaceAll(strings.TrimSpace(formatted), "\n", " \u00a0\r\n"), formatted},
		"Go structs": {
			top + "type M=d . D  immutable;stream S  direct timed( at )=m . S // why\nstruct T=T\nstruct U {\na long\n}",
			top + "type M = d.D immutable\nstream S direct timed(at) = m.S // why\nstruct T = T\n\nstruct U {\n\ta long\n}\n",
		},
		"aggregates": {
			top + "window w {\nin E by fields(k);tumbling day in\"UTC\"\n// Doc.\nout R\n{ // why\n\nn count,biggest top( 3,a . b )as Big // few\n" +
				"users distinct(a,\nb)\n\n} // end\nparallelism 2}",
			top + "window w {\n\tin E by fields(k)\n\ttumbling day in \"UTC\"\n\t// Doc.\n\tout R { // why\n\t\tn       count\n\t\tbiggest top(3, a.b) as Big // few\n" +
				"\t\tusers   distinct(a,\n\t\t\tb)\n\t} // end\n\tparallelism 2\n}\n",
		},
		"windows and joins on one line": {
			top + "window w{out R{a count;b sum(x),};sliding 1h  every 5m;}\nwindow v {\nout S {\n}\nout T {n count}\n}\njoin j{in A by fields(k)optional as a;within -1m  to 1m;out J}",
			top + "window w { out R { a count, b sum(x) }; sliding 1h every 5m }\n\nwindow v {\n\tout S {}\n\tout T { n count }\n}\n\n" +
				"join j { in A by fields(k) optional as a; within -1m to 1m; out J }\n",
		},
		"declarations": {
			"\n\ntopology  t;import  b\"math/big\";type B=* b . Int with*C\n\n\n\nenum E{a;b,};struct S{\n\n}",
			top + "import b \"math/big\"\ntype B = *b.Int with *C\n\nenum E { a, b }\nstruct S {}\n",
		},
		"columns": {
			top + "stream S direct\n{\n\nid long as Key // one\nmap [ ] * map [ string ] E as M // two\nas as, n long\n// apart\nlonger_name bool\n\n}",
			top + "stream S direct {\n\tid  long            as Key // one\n\tmap []*map[string]E as M   // two\n\tas  as\n\tn   long\n\t// apart\n\tlonger_name bool\n}\n",
		},
		"former names": {
			top + "struct S{\nid long  as Key  was n\ncents []long was amount // why\nwas was\n}\nbolt b  was a{state m map[long]S  broadcast  was was;timer t was u}",
			top + "struct S {\n\tid    long   as Key was n\n\tcents []long was amount // why\n\twas   was\n}\n\nbolt b was a { state m map[long]S broadcast was was; timer t was u }\n",
		},
		"clauses": {
			top + "bolt a{in failed ( S )from x ,y by fields ( a . b,c )as z;tick 1s}\nbolt b { out A, // first\n\nB; retry 1 }",
			top + "bolt a { in failed(S) from x, y by fields(a.b, c) as z; tick 1s }\n\nbolt b {\n\tout A, // first\n\t\tB\n\tretry 1\n}\n",
		},
		"event time": {
			top + "stream S direct  timed ( a . at /* why */ )\n{a A}\nbolt b{in late ( S )by all;in S by fields ( a )ordered as s;watermark  lag 1d\tidle 1m;timer  t clock;state n long keyed  ttl 1h}",
			top + "stream S direct timed(a.at /* why */ ) { a A }\n" +
				"bolt b { in late(S) by all; in S by fields(a) ordered as s; watermark lag 1d idle 1m; timer t clock; state n long keyed ttl 1h }\n",
		},
		"comments above a brace": {
			top + "struct S // why\n// no doc\n{ a long }",
			top + "struct S { // why\n\t// no doc\n\n\ta long\n}\n",
		},
		"comments above a separator": {
			top + "// no doc\n; type A\n/* lead */ type /* in */ B // end\n// last",
			top + "// no doc\n\ntype A\n/* lead */ type /* in */ B // end\n// last\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			for _, in := range []string{c.in, c.want} {
				got, errs := Format([]byte(in))
				if diff := cmp.Diff(c.want, string(got)); diff != "" || errs != nil {
					t.Errorf("errors %v, and (-want +got):\n%s", errs, diff)
				}
			}
		})
	}
}

func TestFormatRefuses(t *testing.T) {
	for in, want := range map[string]string{
		"topology t\nstream S { a: long }":                             `no ":"`,
		"topology t;/*" + strings.Repeat("x", MaxSourceSize-15) + "*/": "once formatted",
	} {
		if out, errs := Format([]byte(in)); out != nil || len(errs) != 1 || !strings.Contains(errs[0].Message, want) {
			t.Errorf("got %d bytes and %v, want an error with %q", len(out), errs, want)
		}
	}
}
