package compile

import (
	"bytes"
	"context"
	"maps"
	"path/filepath"
	"slices"
)

// Folders is [Folder] for each request. A source may name a type that another of the
// folders generates, and then sees that type as it will be once all is written.
func Folders(ctx context.Context, requests []Request) ([]*Result, error) {
	requests = slices.Clone(requests)
	results := make([]*Result, len(requests))
	// Imports have no cycles, so each round settles at least one more folder.
	for round, unsettled := 0, true; unsettled && round < len(requests); round++ {
		unsettled = false
		for i := range requests {
			if results[i] != nil {
				overlay, err := pendingOutputs(results, results[i])
				if err != nil {
					return nil, err
				}
				if maps.EqualFunc(overlay, requests[i].overlay, bytes.Equal) {
					continue
				}
				requests[i].overlay = overlay
			}
			unsettled = true
			var err error
			if results[i], err = Folder(ctx, requests[i]); err != nil {
				return nil, err
			}
		}
	}
	return results, nil
}

// pendingOutputs returns, by absolute path, the files that will change in the packages that a result depends on.
func pendingOutputs(results []*Result, of *Result) (map[string][]byte, error) {
	outputs := map[string][]byte{}
	for _, other := range results {
		if c := other.from; other != of && of.from.dependencies[c.pkg.path] && !c.diags.HasErrors() {
			maps.Copy(outputs, c.overlay)
			if err := c.addPendingOutputs(outputs); err != nil {
				return nil, err
			}
		}
	}
	return outputs, nil
}

func (c *compilation) addPendingOutputs(outputs map[string][]byte) error {
	// A request that only diagnoses may have generated nothing.
	if err := c.generate(slices.DeleteFunc(slices.Clone(c.units), func(u *unit) bool { return u.output != nil })); err != nil {
		return err
	}
	for _, u := range c.units {
		name := OutputName(u.name)
		if bytes.Equal(u.output, c.dir.outputs[name]) {
			continue
		}
		path, err := filepath.Abs(c.dir.join(name))
		if err != nil {
			return err
		}
		outputs[path] = u.output
	}
	return nil
}
