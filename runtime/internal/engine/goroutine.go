package engine

import (
	"reflect"
	"runtime"
	"slices"
	"sync/atomic"
	"unsafe"
)

// A role is what a goroutine was started for.
//
// Emit and Set take no context, so only the calling goroutine can tell a hook
// from Next, or background work from a handler. Go gives a goroutine no identity,
// but its outermost calls never change: each role has an entry function, which
// stays at the bottom of the stack for the goroutine's whole life.
type role uint8

const (
	roleForeign role = iota // user code started it
	roleChain
	roleHelper
	roleWork
)

//go:noinline
func asChain(body func()) { body() }

//go:noinline
func asHelper(body func()) { body() }

//go:noinline
func asWork(body func()) { body() }

var roleByEntry = map[uintptr]role{
	reflect.ValueOf(asChain).Pointer():  roleChain,
	reflect.ValueOf(asHelper).Pointer(): roleHelper,
	reflect.ValueOf(asWork).Pointer():   roleWork,
}

// currentRole walks the whole stack, so it is not for a tuple's path.
func currentRole() role {
	returns := make([]uintptr, 32)
	n := runtime.Callers(0, returns)
	for ; n == len(returns); n = runtime.Callers(0, returns) {
		returns = make([]uintptr, 4*n)
	}
	for _, pc := range slices.Backward(returns[:n]) {
		if r, ok := roleByEntry[runtime.FuncForPC(pc-1).Entry()]; ok {
			return r
		}
	}
	return roleForeign
}

// A workDetector tells, for any goroutine, whether it is background work.
//
// No two goroutines share a stack, and a task calls from only a few depths. So a
// call from a stack address that has been cleared before needs no walk.
type workDetector struct {
	cleared [16]atomic.Uintptr
	next    atomic.Uint32
}

func (d *workDetector) inWork() bool {
	var local byte
	address := uintptr(unsafe.Pointer(&local))
	for i := range d.cleared {
		if d.cleared[i].Load() == address {
			return false
		}
	}
	if currentRole() == roleWork {
		return true
	}
	d.cleared[(d.next.Add(1)-1)%uint32(len(d.cleared))].Store(address)
	return false
}
