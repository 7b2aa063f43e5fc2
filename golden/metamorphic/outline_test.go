package metamorphic

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/topoc-dev/topoc/dsl"
)

var (
	goStructLine = regexp.MustCompile(`(?m)^((?:struct|stream) +(\w+).*)= .*$`)
	customLine   = regexp.MustCompile(`(?m)^type +(\w+) .*$`)
)

// outline rewrites a source so that it names no Go type, and has the same components and key paths.
// Loading Go code in each process would take longer than its job.
func outline(source string, model *dsl.Topology) string {
	var nested []string
	var body func(s *dsl.Struct) string
	body = func(s *dsl.Struct) string {
		var fields []string
		for _, field := range s.Fields {
			typeName := "long"
			if field.Type.Kind == dsl.KindStruct {
				inner := body(field.Type.Struct)
				typeName = fmt.Sprint("outline", len(nested))
				nested = append(nested, "struct "+typeName+" "+inner)
			}
			fields = append(fields, field.Name+" "+typeName)
		}
		return "{ " + strings.Join(fields, ", ") + " }"
	}
	structs := map[string]*dsl.Struct{}
	for _, s := range model.Structs {
		structs[s.Name] = s
	}
	source = goStructLine.ReplaceAllStringFunc(source, func(line string) string {
		match := goStructLine.FindStringSubmatch(line)
		return match[1] + body(structs[match[2]])
	})
	return customLine.ReplaceAllString(source, "enum $1 { outline }") + strings.Join(nested, "\n")
}
