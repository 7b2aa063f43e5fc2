package codegen

import (
	"go/token"
	"go/types"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/topoc-dev/topoc/dsl"
)

const (
	topoPath  = "github.com/topoc-dev/topoc/runtime/topo"
	implPath  = "github.com/topoc-dev/topoc/runtime/topoimpl"
	protoPath = "google.golang.org/protobuf/proto"
)

// ownImports are the packages that generated code may need for itself.
// Their names are set aside in every file, so adding one could rename an import
// in existing output. Any other package gets its name when it is first used.
var ownImports = []string{"context", "encoding/binary", "fmt", "maps", "math", "slices", "time", topoPath, implPath}

var (
	// standardPath matches the parts of the standard library where custom types
	// are found. A package's name there is known from its path.
	standardPath = regexp.MustCompile(`^(bytes|container|context|crypto|database|encoding|errors|fmt|hash|image|io|log|maps|math|net|os|regexp|slices|strings|time)(/|$)|^cmp$`)
	majorVersion = regexp.MustCompile(`/v\d+$`)
	notInName    = regexp.MustCompile(`^[^a-z]+|[^a-z0-9]`)
)

// names chooses the names of imports and locals, so that they neither clash
// with the user's names nor hide a type or package that generated code mentions.
// jennifer's own import handling knows nothing of either, and is not used.
type names struct {
	self     string            // the generated file's import path
	taken    map[string]bool   // may not be given to a new import or local
	declared map[string]bool   // by the user, so not for an import
	packages map[string]string // import path to name
	used     map[string]bool   // import paths
	locals   map[string]string // preferred name to actual name
	// needsZones says that the binary must carry the data of time zones.
	needsZones bool
}

func newNames(d *dsl.Declarations, components []*dsl.Component, pkg Package) *names {
	n := &names{
		self:     pkg.Path,
		taken:    map[string]bool{"init": true, "main": true},
		declared: map[string]bool{},
		packages: map[string]string{},
		used:     map[string]bool{},
		locals:   map[string]string{},
	}
	paths := slices.Clone(ownImports)
	for _, c := range slices.Concat(d.Customs, d.SharedCustoms) {
		for _, goType := range []*dsl.GoType{&c.Type, c.Serializer} {
			switch {
			case goType == nil:
			case n.isLocal(goType.ImportPath):
				n.taken[goType.Name] = true
			default:
				paths = append(paths, goType.ImportPath)
			}
		}
	}
	seen := map[*dsl.Struct]bool{}
	for _, t := range rootTypes(d, components) {
		n.reserveTypes(t, seen)
	}
	for _, name := range pkg.Declared {
		n.declared[name] = true
	}
	for _, p := range paths {
		n.importName(p)
	}
	return n
}

func (n *names) importName(importPath string) string {
	if n.packages[importPath] == "" {
		n.packages[importPath] = n.claim(packageName(importPath), n.declared)
	}
	return n.packages[importPath]
}

func (n *names) isLocal(importPath string) bool { return importPath == "" || importPath == n.self }

// packageName makes a name from an import path. It is in lower case, and so
// differs from every generated declaration.
func packageName(importPath string) string {
	base := path.Base(majorVersion.ReplaceAllString(importPath, ""))
	if name := notInName.ReplaceAllString(strings.ToLower(base), ""); name != "" {
		return name
	}
	return "pkg"
}

// claim takes want, or if that is not free, want with a number.
func (n *names) claim(want string, avoid map[string]bool) string {
	name := want
	for i := 2; n.taken[name] || avoid[name] || token.IsKeyword(name) || types.Universe.Lookup(name) != nil; i++ {
		name = want + strconv.Itoa(i)
	}
	n.taken[name] = true
	return name
}

// local returns the variable that is called want wherever that hides nothing.
func (n *names) local(want string) place {
	if n.locals[want] == "" {
		n.locals[want] = n.claim(want, nil)
	}
	return place(n.locals[want])
}

// id is local as an expression.
func (n *names) id(want string) *jen.Statement { return n.local(want).code() }

// qual refers to a name in a package, which is then imported.
func (n *names) qual(importPath, name string) *jen.Statement {
	if n.isLocal(importPath) {
		return jen.Id(name)
	}
	n.used[importPath] = true
	return jen.Id(n.importName(importPath) + "." + name)
}

func (n *names) proto(name string) *jen.Statement { return n.qual(protoPath, name) }
func (n *names) topo(name string) *jen.Statement  { return n.qual(topoPath, name) }
func (n *names) impl(name string) *jen.Statement  { return n.qual(implPath, name) }

// imports declares the packages used so far, the standard library's first.
func (n *names) imports() jen.Code {
	var standard, others []jen.Code
	for _, p := range slices.Sorted(maps.Keys(n.used)) {
		isStandard := standardPath.MatchString(p)
		spec := jen.Null()
		if known := isStandard || slices.Contains(ownImports, p); !known || n.packages[p] != path.Base(p) {
			spec.Id(n.packages[p])
		}
		if spec.Lit(p); isStandard {
			standard = append(standard, spec)
		} else {
			others = append(others, spec)
		}
	}
	if n.needsZones {
		standard = append(standard, jen.Id("_").Lit("time/tzdata").Comment("so that windows do not depend on the machine's zone files"))
	}
	return jen.Id("import").Defs(slices.Concat(standard, []jen.Code{jen.Empty()}, others)...)
}
