package eventtime

// A forest has the tuples of one input of an interval join, in a splay tree by time
// for each key. So a key with one tuple costs one node, tuples that come nearly in order
// stay near the root, and no order of them takes more than amortized logarithmic time.
//
// A tree is the slot of its root. Tuples of one time stand in the order that they came.
type forest[T any, K comparable] struct {
	nodes  []treeNode[T, K] // nodes[0] is scratch space for splay
	vacant uint32           // the first of a list through next
	count  int
	ledger slotLedger
}

type treeNode[T any, K comparable] struct {
	at                int64
	earlier, later    uint32 // subtrees
	next              uint32 // by time, so that reading partners changes nothing
	isLive, isMatched bool
	key               K
	tuple             T
}

// splay rearranges a tree that is not empty. Its new root is
// the first node from a time on, or else the last one before that.
func (f *forest[T, K]) splay(root uint32, at int64) uint32 {
	nodes := f.nodes
	// The nodes that the search passes gather in two trees, which hang from the scratch node.
	passed := &nodes[0]
	before, after := &passed.later, &passed.earlier
	n := &nodes[root]
	for {
		if at <= n.at {
			if child := n.earlier; child != 0 && at <= nodes[child].at {
				n.earlier, nodes[child].later = nodes[child].later, root
				root, n = child, &nodes[child]
			}
			if n.earlier == 0 {
				break
			}
			*after, after, root = root, &n.earlier, n.earlier
		} else {
			if child := n.later; child != 0 && at > nodes[child].at {
				n.later, nodes[child].earlier = nodes[child].earlier, root
				root, n = child, &nodes[child]
			}
			if n.later == 0 {
				break
			}
			*before, before, root = root, &n.later, n.later
		}
		n = &nodes[root]
	}
	*before, *after = n.earlier, n.later
	n.earlier, n.later = passed.later, passed.earlier
	return root
}

// seek returns the slot of a tree's first tuple from a time on.
func (f *forest[T, K]) seek(tree *uint32, at int64) uint32 {
	if *tree == 0 {
		return 0
	}
	*tree = f.splay(*tree, at)
	if root := &f.nodes[*tree]; root.at < at {
		return root.next
	}
	return *tree
}

// insert makes a tuple the root of a tree.
func (f *forest[T, K]) insert(tree *uint32, at int64, key K, tuple *T, isMatched bool) {
	slot := f.allocate()
	n := &f.nodes[slot]
	n.at, n.next, n.isLive, n.isMatched, n.key, n.tuple = at, 0, true, isMatched, key, *tuple
	if *tree != 0 {
		neighbour := f.splay(*tree, at+1)
		if root := &f.nodes[neighbour]; root.at <= at {
			n.earlier, n.later, n.next = neighbour, root.later, root.next
			root.later, root.next = 0, slot
		} else {
			if n.later, n.next = neighbour, neighbour; root.earlier != 0 {
				n.earlier = f.splay(root.earlier, End)
				root.earlier, f.nodes[n.earlier].next = 0, slot
			}
		}
	}
	*tree = slot
	f.touch(slot)
}

func (f *forest[T, K]) touch(slot uint32) {
	if f.ledger.isOpen() {
		f.ledger.touch(slot)
	}
}

func (f *forest[T, K]) allocate() uint32 {
	f.count++
	if slot := f.vacant; slot != 0 {
		f.vacant = f.nodes[slot].next
		return slot
	}
	if len(f.nodes) == 0 {
		f.nodes = make([]treeNode[T, K], 1, 2)
	}
	f.nodes = append(f.nodes, treeNode[T, K]{})
	return uint32(len(f.nodes) - 1)
}

// removeFirst returns the slot that the first tuple of a tree had.
func (f *forest[T, K]) removeFirst(tree *uint32) uint32 {
	slot := *tree
	if f.nodes[slot].earlier != 0 {
		slot = f.splay(slot, Beginning)
	}
	*tree = f.nodes[slot].later
	f.nodes[slot] = treeNode[T, K]{next: f.vacant}
	f.vacant, f.count = slot, f.count-1
	f.touch(slot)
	return slot
}

// isSparse reports whether there are far too many nodes for the tuples.
func (f *forest[T, K]) isSparse() bool {
	const spareNodes = 4096
	return len(f.nodes) > 8*f.count+spareNodes
}
