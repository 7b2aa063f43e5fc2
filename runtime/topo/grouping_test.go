package topo_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"
	"testing/synctest"

	"pgregory.net/rapid"

	"github.com/topoc-dev/topoc/runtime/topo"
	"github.com/topoc-dev/topoc/runtime/topoimpl"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func router(pick func(it item, targets []topo.TaskID) []topo.TaskID) topoimpl.Grouping[item] {
	return topoimpl.Custom("pick", func(_ *topo.Task, targets []topo.TaskID) (topo.Router[item], error) {
		return func(it item, dst []topo.TaskID) []topo.TaskID { return append(dst, pick(it, targets)...) }, nil
	})
}

// route sends the keys from each of two tasks through a grouping, checks that
// tuples arrive in order where Emit said, and returns what Emit said for the
// first sender. The receivers are tasks 1 to n.
func route(t rapid.TB, by topoimpl.Grouping[item], n int, keys []int64, opts ...topo.Option) [][]topo.TaskID {
	return routeTo(t, bolt("b", "src", by, nil), n, keys, opts...)
}

// routeTo is route for the input of sink, whose stream the senders emit.
func routeTo(t rapid.TB, sink topoimpl.Bolt[*testBolt], n int, keys []int64, opts ...topo.Option) (picks [][]topo.TaskID) {
	var promised, arrived [2][][]int64
	for i := range 2 {
		promised[i], arrived[i] = make([][]int64, n), make([][]int64, n)
	}
	src := spout("src", func(t task) topo.SpoutFunc {
		return func(context.Context) error {
			for _, key := range keys {
				ids := t.out.Emit(item{N: key})
				for _, id := range ids {
					promised[t.Index()][id-1] = append(promised[t.Index()][id-1], key)
				}
				if t.Index() == 0 {
					picks = append(picks, slices.Clone(ids))
				}
			}
			return topo.ErrDone
		}
	})
	sink.New = func(t *topo.Task) (*testBolt, error) {
		return &testBolt{func(_ context.Context, it item) error {
			got := &arrived[int(t.Source())-n-1][t.Index()]
			*got = append(*got, it.N)
			return nil
		}}, nil
	}
	src.Outputs, src.Parallelism, sink.Parallelism = sink.Outputs, 2, n
	if err := topology(src, sink).Run(context.Background(), opts...); err != nil {
		t.Fatal(err)
	}
	if fmt.Sprint(promised) != fmt.Sprint(arrived) {
		t.Fatalf("Emit promised %v, but %v arrived", promised, arrived)
	}
	return picks
}

func checkLaw(t *testing.T, law func(t *rapid.T, n int, keys []int64)) {
	rapid.Check(t, func(t *rapid.T) {
		law(t, rapid.IntRange(1, 9).Draw(t, "tasks"), rapid.SliceOfN(rapid.Int64Range(0, 20), 0, 600).Draw(t, "keys"))
	})
}

func checkBalanced(t rapid.TB, picks [][]topo.TaskID, among []topo.TaskID) {
	counts := make([]int, len(among))
	for _, ids := range picks {
		i := slices.Index(among, ids[0])
		if len(ids) != 1 || i < 0 {
			t.Fatalf("picked %v, not one of %v", ids, among)
		}
		if counts[i]++; slices.Max(counts)-slices.Min(counts) > 1 {
			t.Fatalf("counts %v", counts)
		}
	}
}

func firstIDs(n int) (ids []topo.TaskID) {
	for id := range topo.TaskID(n) {
		ids = append(ids, id+1)
	}
	return ids
}

func sequence(n int64) (keys []int64) {
	for key := range n {
		keys = append(keys, key)
	}
	return keys
}

func TestShuffleIsAlwaysBalanced(t *testing.T) {
	checkLaw(t, func(t *rapid.T, n int, keys []int64) { checkBalanced(t, route(t, shuffle, n, keys), firstIDs(n)) })
	checkBalanced(t, route(t, shuffle, 300, sequence(3000)), firstIDs(300))
}

func TestShuffleSpreadsPeriodicInput(t *testing.T) {
	picks := route(t, shuffle, 4, sequence(1<<16))
	for _, period := range []int{2, 4, 64, 256} {
		var counts [4]int
		for i := 0; i < len(picks); i += period {
			counts[picks[i][0]-1]++
		}
		if fair := len(picks) / period / 4; slices.Max(counts[:]) > 2*fair {
			t.Errorf("every tuple in %d went to %v", period, counts)
		}
	}
}

func TestLocalOrShufflePrefersItsWorker(t *testing.T) {
	checkLaw(t, func(t *rapid.T, n int, keys []int64) {
		workers := rapid.IntRange(1, 12).Draw(t, "workers")
		local := slices.DeleteFunc(firstIDs(n), func(id topo.TaskID) bool { return int(id-1)%workers != n%workers })
		if len(local) == 0 {
			local = firstIDs(n)
		}
		checkBalanced(t, route(t, topoimpl.LocalOrShuffle[item](), n, keys, topo.SimulateWorkers(workers)), local)
	})
}

func TestFieldsSendsAKeyToOneTask(t *testing.T) {
	checkLaw(t, func(t *rapid.T, n int, keys []int64) {
		owners := route(t, topoimpl.Fields(keyN()), n, sequence(21), topo.SerializeAll())
		for i, ids := range route(t, topoimpl.Fields(keyN()), n, keys) {
			if len(ids) != 1 || ids[0] != owners[keys[i]][0] {
				t.Fatalf("key %d went to %v and to %v", keys[i], ids, owners[keys[i]])
			}
		}
	})
}

func TestFieldsSpreadsMinuteTimestamps(t *testing.T) {
	var minutes []int64
	for minute := range int64(1440) {
		minutes = append(minutes, 1_700_000_040_000+minute*60_000)
	}
	var counts [8]int
	for _, ids := range route(t, topoimpl.Fields(keyN()), 8, minutes) {
		counts[ids[0]-1]++
	}
	if slices.Min(counts[:]) < 140 {
		t.Errorf("counts %v", counts)
	}
}

func TestPartialKeyUsesTheLessUsedOfTwoTasks(t *testing.T) {
	checkLaw(t, func(t *rapid.T, n int, keys []int64) {
		by := topoimpl.PartialKey(keyN())
		pairs := map[int64][][]topo.TaskID{}
		used := make([]int, n+1)
		for i, ids := range route(t, by, n, keys) {
			if pairs[keys[i]] == nil {
				pairs[keys[i]] = route(t, by, n, []int64{keys[i], keys[i]})
			}
			a, b := pairs[keys[i]][0][0], pairs[keys[i]][1][0]
			if a == b && n > 1 || ids[0] != a && ids[0] != b || used[ids[0]] != min(used[a], used[b]) {
				t.Fatalf("key %d has tasks %d and %d, and went to %v after %v", keys[i], a, b, ids, used)
			}
			used[ids[0]]++
		}
	})
}

func TestAllGlobalAndCustom(t *testing.T) {
	checkLaw(t, func(t *rapid.T, n int, keys []int64) {
		some := func(it item, targets []topo.TaskID) []topo.TaskID { return targets[:int(it.N)%(n+1)] }
		all, global := route(t, topoimpl.All[item](), n, keys), route(t, topoimpl.Global[item](), n, keys)
		custom := route(t, router(some), n, keys)
		for i, key := range keys {
			if !slices.Equal(all[i], firstIDs(n)) || !slices.Equal(global[i], firstIDs(1)) || !slices.Equal(custom[i], some(item{N: key}, firstIDs(n))) {
				t.Fatalf("key %d: all %v, global %v, custom %v", key, all[i], global[i], custom[i])
			}
		}
	})
}

func TestBadRouterEndsTheRun(t *testing.T) {
	for want, by := range map[string]topoimpl.Grouping[item]{
		"routing Item with pick: it picked task 2, but its targets are 1 to 1": router(func(item, []topo.TaskID) []topo.TaskID { return []topo.TaskID{2} }),
		"routing Item with pick: panic: bang":                                  router(func(item, []topo.TaskID) []topo.TaskID { panic("bang") }),
		"constructor of router r: boom":                                        topoimpl.Custom("r", func(*topo.Task, []topo.TaskID) (topo.Router[item], error) { return nil, errBoom }),
		"constructor of router r: it returned nil":                             topoimpl.Custom("r", func(*topo.Task, []topo.TaskID) (topo.Router[item], error) { return nil, nil }),
	} {
		errorSays(t, topology(numbers(1, nil), bolt("b", "src", by, ignore)).Run(t.Context()), "spout src", want)
	}
}

func TestSubscribersOfOneKeyShareItsHash(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hashes, key := 0, keyN()
		key.Hash = func(it item) uint64 { hashes++; return uint64(it.N) << 62 }
		var got [2][4][]int64
		record := func(b int) func(task) handler {
			return func(t task) handler {
				return each(func(it item) { got[b][t.Index()] = append(got[b][t.Index()], it.N) })(t)
			}
		}
		top := topology(numbers(4, nil), bolt("a", "src", topoimpl.Fields(key), record(0)), bolt("b", "src", topoimpl.Fields(key), record(1)))
		noError(t, top.Run(t.Context(), topo.Parallelism("a", 4), topo.Parallelism("b", 2)))
		if hashes != 4 || fmt.Sprint(got) != "[[[0] [1] [2] [3]] [[0 1] [2 3] [] []]]" {
			t.Errorf("%d hashes, and tuples at %v", hashes, got)
		}
	})
}

func TestFusedBoltRunsBeforeEmitReturns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var handled, afterEmit string
		src := spout("src", func(t task) topo.SpoutFunc {
			return func(context.Context) error {
				ids := t.out.Emit(item{N: 7})
				afterEmit = fmt.Sprint(handled, " to ", ids)
				return topo.ErrDone
			}
		})
		noError(t, topology(src, bolt("f", "src", fused, func(t task) handler {
			return each(func(it item) { handled = fmt.Sprint(it.N, " from ", t.Source()) })(t)
		})).Run(t.Context()))
		if afterEmit != "7 from 2 to [1]" {
			t.Errorf("got %q", afterEmit)
		}
	})
}

func TestDirectStream(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var got [4][]int64
		record := func(t task) handler { return each(func(it item) { got[t.ID()-1] = append(got[t.ID()-1], it.N) })(t) }
		var targets []topo.TaskID
		var refused []error
		src := spout("src", func(t task) topo.SpoutFunc {
			out := topoimpl.DirectEmitter[item](t.Task, "Item")
			targets = out.Targets()
			return func(context.Context) error {
				for _, to := range []topo.TaskID{3, 0, 1, 4, 3} {
					if err := out.EmitDirect(to, item{N: int64(to)}); err != nil {
						refused = append(refused, err)
					}
				}
				return topo.ErrDone
			}
		})
		direct := topoimpl.Direct[item]()
		noError(t, topology(src, bolt("b", "src", direct, record), bolt("a", "src", direct, record)).Run(t.Context(), topo.Parallelism("b", 2)))
		if fmt.Sprint(targets, got, len(refused)) != "[1 2 3] [[1] [] [3 3] []] 2" {
			t.Fatalf("targets %v, tuples %v, refused %v", targets, got, refused)
		}
		errorSays(t, refused[1], "task 4 does not subscribe to Item")
	})
}
