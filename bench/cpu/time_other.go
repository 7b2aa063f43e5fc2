//go:build !linux

package cpu

import (
	"errors"
	"time"
)

// Time is supported only on Linux.
func Time() (time.Duration, error) { return 0, errors.ErrUnsupported }
