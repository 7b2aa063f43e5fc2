package workload

import (
	"reflect"

	"github.com/topoc-dev/topoc/dsl"
	"github.com/topoc-dev/topoc/internal/gofield"
)

func travels(owner reflect.Value, field int) bool {
	return gofield.Travels(owner.Type().Field(field).Tag)
}

// indexesOf finds the fields of a key by their tags, and so checks the selectors that topoc chose.
func indexesOf(tuple reflect.Type, key []dsl.Path) [][]int {
	indexes := make([][]int, len(key))
	for i, path := range key {
		owner := tuple
		for _, field := range path {
			index := indexOf(owner, field.Name)
			indexes[i], owner = append(indexes[i], index...), owner.FieldByIndex(index).Type
		}
	}
	return indexes
}

// indexOf returns nil if a struct has no field of that name in sources.
func indexOf(owner reflect.Type, name string) []int {
	for field := range owner.Fields() {
		if field.Anonymous && gofield.JSONName(field.Tag) == "" {
			if inner := indexOf(field.Type, name); inner != nil {
				return append([]int{field.Index[0]}, inner...)
			}
		} else if gofield.Name(field.Name, field.Tag) == name {
			return field.Index
		}
	}
	return nil
}
