package record

import (
	"encoding/binary"
	"unsafe"
)

// ones and tops have the lowest and the highest bit of each byte in a word.
const ones, tops = 0x0101010101010101, 0x8080808080808080

func setInt32(text string, to unsafe.Pointer) bool {
	n, ok := plainInteger(text)
	return store(to, int32(n), ok && n == int64(int32(n)))
}

func setInt64(text string, to unsafe.Pointer) bool {
	n, ok := plainInteger(text)
	return store(to, n, ok)
}

func plainInteger(text string) (int64, bool) {
	const safeDigits = 18
	sign := int64(1)
	if len(text) > 0 && text[0] == '-' {
		sign, text = -1, text[1:]
	}
	if len(text) > 0 && len(text) <= 8 {
		n, ok := wordDigits(shortWord(text), len(text))
		return sign * n, ok
	}
	n, count := addDigits(0, text)
	return sign * n, count == len(text) && count > 0 && count <= safeDigits
}

// shortWord returns one to eight bytes as a word, with the first as the lowest.
// Its loads overlap, since a loop's end is mispredicted where lengths vary.
func shortWord(text string) uint64 {
	b, n := []byte(text), len(text)
	if n < 4 {
		return uint64(b[0]) | uint64(b[n/2])<<(n/2*8) | uint64(b[n-1])<<((n-1)*8)
	}
	return uint64(binary.LittleEndian.Uint32(b)) | uint64(binary.LittleEndian.Uint32(b[n-4:]))<<((n-4)*8&63)
}

// wordDigits reads the first n bytes of a word as a number, if they are digits.
func wordDigits(word uint64, n int) (int64, bool) {
	d := (word ^ ones*'0') << ((8 - n) * 8 & 63)
	ok := (d|(d+ones*(0x7f-9)))&tops == 0
	// Each step joins neighbours: to numbers of two digits, of four, and of eight.
	d = d * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	d = d * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return int64(d * (10000<<32 + 1) >> 32), ok
}

// addDigits appends the digits that start text to n, and counts them.
func addDigits(n int64, text string) (sum int64, count int) {
	for i := range len(text) {
		digit := text[i] - '0'
		if digit > 9 {
			return n, i
		}
		n = n*10 + int64(digit)
	}
	return n, len(text)
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// setFloat64 divides two numbers that a float64 holds exactly, so the result is
// rounded only once.
func setFloat64(text string, to unsafe.Pointer) bool {
	sign := 1.0
	if len(text) > 0 && text[0] == '-' {
		sign, text = -1, text[1:]
	}
	n, whole := addDigits(0, text)
	places := 0
	if whole < len(text) && text[whole] == '.' {
		if n, places = addDigits(n, text[whole+1:]); whole+1+places < len(text) {
			return false
		}
	} else if whole < len(text) {
		return false
	}
	return whole > 0 && whole+places < len(powersOfTen) && store(to, sign*float64(n)/powersOfTen[places], true)
}
