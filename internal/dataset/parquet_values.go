package dataset

import (
	"encoding/base64"
	"math"
	"math/big"
	"net/http"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
	"github.com/tidwall/gjson"
)

// An assembler makes JSON of a Parquet row, which is stored as a flat list of values for each leaf of the
// schema. A value's definition level says how much of its path is there, and its repetition level which list
// it continues. The library's own assembly goes through reflection, and is slower than parsing JSON.
type assembler struct {
	// leaves holds the values of the row that are still to be used.
	leaves [][]parquet.Value
	out    []byte
}

// value takes the value of a top-level column.
func (a *assembler) value(c *parquet.Column) gjson.Result {
	if c.Leaf() && !c.Repeated() {
		// Most values are texts, which need not be quoted only to be unquoted.
		if v := a.next(c); v.Kind() == parquet.ByteArray && isPlainText(c, v) {
			return gjson.Result{Type: gjson.String, Str: string(v.ByteArray())}
		}
	}
	a.out = a.out[:0]
	a.write(c, a.writeOne)
	return gjson.Parse(string(a.out))
}

// next returns the next value of a column's first leaf, whose levels speak for the whole column.
func (a *assembler) next(c *parquet.Column) parquet.Value { return a.leaves[firstLeaf(c)][0] }

func firstLeaf(c *parquet.Column) int {
	for !c.Leaf() {
		c = c.Columns()[0]
	}
	return c.Index()
}

// skipAbsent reports whether a column is null or an empty list here, and if so passes the values that say so.
func (a *assembler) skipAbsent(c *parquet.Column) bool {
	if a.next(c).DefinitionLevel() >= c.MaxDefinitionLevel() {
		return false
	}
	a.skip(c)
	return true
}

func (a *assembler) skip(c *parquet.Column) {
	if c.Leaf() {
		a.leaves[c.Index()] = a.leaves[c.Index()][1:]
	}
	for _, child := range c.Columns() {
		a.skip(child)
	}
}

// write appends a column as null, as one value, or as a list of them.
func (a *assembler) write(c *parquet.Column, one func(*parquet.Column)) {
	switch {
	case c.Repeated():
		a.writeEach(c, "[]", one)
	case a.skipAbsent(c):
		a.out = append(a.out, "null"...)
	default:
		one(c)
	}
}

func (a *assembler) writeEach(c *parquet.Column, brackets string, one func(*parquet.Column)) {
	a.out = append(a.out, brackets[0])
	for more := !a.skipAbsent(c); more; {
		one(c)
		rest := a.leaves[firstLeaf(c)]
		more = len(rest) > 0 && rest[0].RepetitionLevel() == c.MaxRepetitionLevel()
		if more {
			a.out = append(a.out, ',')
		}
	}
	a.out = append(a.out, brackets[1])
}

func (a *assembler) writeOne(c *parquet.Column) {
	children := c.Columns()
	switch {
	case c.Leaf():
		a.out = appendLeaf(a.out, c, a.next(c))
		a.skip(c)
	case len(children) == 1 && children[0].Repeated() && children[0].Name() == "key_value":
		a.writeEach(children[0], "{}", a.writePair)
	case len(children) == 1 && children[0].Repeated():
		a.write(children[0], a.writeItem)
	default:
		a.writeObject(children)
	}
}

// writeItem unwraps the group that Parquet puts around each item of a list.
func (a *assembler) writeItem(c *parquet.Column) {
	if len(c.Columns()) == 1 {
		a.write(c.Columns()[0], a.writeOne)
	} else {
		a.writeOne(c)
	}
}

func (a *assembler) writePair(c *parquet.Column) {
	start := len(a.out)
	a.write(c.Columns()[0], a.writeOne)
	key := gjson.Parse(string(a.out[start:])).String()
	a.out = append(appendString(a.out[:start], key), ':')
	a.write(c.Columns()[1], a.writeOne)
}

// writeObject leaves out null keys, since a column has every key that any of its rows has.
func (a *assembler) writeObject(members []*parquet.Column) {
	a.out = append(a.out, '{')
	start := len(a.out)
	for _, member := range members {
		if a.skipAbsent(member) {
			continue
		}
		if len(a.out) > start {
			a.out = append(a.out, ',')
		}
		a.out = append(appendString(a.out, member.Name()), ':')
		a.write(member, a.writeOne)
	}
	a.out = append(a.out, '}')
}

func logicalType(c *parquet.Column) any {
	if t := c.Type().LogicalType(); t != nil {
		return t.Value
	}
	return nil
}

func isPlainText(c *parquet.Column, v parquet.Value) bool {
	switch logicalType(c).(type) {
	case *format.JsonType, *format.DecimalType:
		return false
	}
	return utf8.Valid(v.ByteArray())
}

// appendLeaf writes one value. Bytes that are no text, such as a photo's, become a data URL.
func appendLeaf(out []byte, c *parquet.Column, v parquet.Value) []byte {
	const secondsPerDay = 24 * 60 * 60
	switch t := logicalType(c).(type) {
	case *format.TimestampType:
		at := time.Unix(0, v.Int64()*int64(t.Unit.Value.Duration()))
		return appendString(out, at.UTC().Format(time.RFC3339Nano))
	case *format.DateType:
		return appendString(out, time.Unix(int64(v.Int32())*secondsPerDay, 0).UTC().Format(time.DateOnly))
	case *format.DecimalType:
		unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(t.Scale)), nil)
		return append(out, new(big.Rat).SetFrac(unscaled(v), unit).FloatString(int(t.Scale))...)
	case *format.UUIDType:
		return appendString(out, uuid.UUID(v.ByteArray()).String())
	case *format.JsonType:
		if gjson.ValidBytes(v.ByteArray()) {
			return append(out, v.ByteArray()...)
		}
	case *format.IntType:
		if !t.IsSigned && v.Kind() == parquet.Int32 {
			return strconv.AppendUint(out, uint64(v.Uint32()), 10)
		} else if !t.IsSigned {
			return strconv.AppendUint(out, v.Uint64(), 10)
		}
	}
	switch v.Kind() {
	case parquet.Float:
		return appendFloat(out, float64(v.Float()), 32)
	case parquet.Double:
		return appendFloat(out, v.Double(), 64)
	case parquet.ByteArray, parquet.FixedLenByteArray:
		data := v.ByteArray()
		if utf8.Valid(data) {
			return appendString(out, string(data))
		}
		return appendString(out, "data:"+http.DetectContentType(data)+";base64,"+base64.StdEncoding.EncodeToString(data))
	default:
		return append(out, v.String()...)
	}
}

// appendFloat writes NaN, which is how pandas marks a missing number, as null.
func appendFloat(out []byte, n float64, bits int) []byte {
	if math.IsNaN(n) || math.IsInf(n, 0) {
		return append(out, "null"...)
	}
	return strconv.AppendFloat(out, n, 'f', -1, bits)
}

// unscaled returns a decimal's digits, which are stored as an integer or as bytes in two's complement.
func unscaled(v parquet.Value) *big.Int {
	switch v.Kind() {
	case parquet.Int32:
		return big.NewInt(int64(v.Int32()))
	case parquet.Int64:
		return big.NewInt(v.Int64())
	default:
		data := v.ByteArray()
		n := new(big.Int).SetBytes(data)
		if len(data) > 0 && data[0] >= 0x80 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(data))))
		}
		return n
	}
}
