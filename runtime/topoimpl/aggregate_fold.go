package topoimpl

import "sync"

// A Fold is a pointer to the T of a fold(T), in a window over the stream S.
type Fold[S, T any] interface {
	Add(tuple S)
	Merge(other *T)
}

var copiers = sync.Pool{New: func() any { return new(Copier) }}

// OwnCopy returns a deep copy of a tuple, for a fold that may change what
// another aggregate keeps. It panics with a serializer's error.
func OwnCopy[T any](tuple T, deepCopy func(T, *Copier) T) T {
	c := copiers.Get().(*Copier)
	defer copiers.Put(c)
	tuple = deepCopy(tuple, c)
	if _, err := c.Take(); err != nil {
		panic(err)
	}
	return tuple
}
