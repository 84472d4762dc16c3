"use strict";

/** Reads a table that ../packer.cpp wrote. */
class Unpacker {
  /** @param {string} base64 */
  constructor(base64) {
    const letters = atob(base64);
    const bytes = new Uint8Array(letters.length + 4); // the last look ahead goes past the end
    for (let i = 0; i < letters.length; ++i) bytes[i] = letters.charCodeAt(i);
    this.view = new DataView(bytes.buffer);
    this.bit = 0;
    this.recent = 0;
  }

  /** @param {number} rows @param {number} rowLength @param {number} width */
  rows(rows, rowLength, width) {
    const numbers = new Int32Array(rows * rowLength);
    for (let first = 0; first < numbers.length; first += rowLength) {
      const row = numbers.subarray(first, first + rowLength);
      for (let i = 0; i < rowLength; ++i) row[i] = this.miss() + (i < width ? 0 : row[i - width]);
      for (let i = 0; first > 0 && i < rowLength; ++i) row[i] += numbers[first - rowLength + i];
    }
    return numbers;
  }

  /** The next 32 bits. */
  ahead() {
    const byte = this.bit >>> 3;
    const shift = this.bit & 7;
    return (this.view.getUint32(byte) << shift) | (this.view.getUint8(byte + 4) >>> (8 - shift));
  }

  miss() {
    const order = 32 - Math.clz32(this.recent >>> 4);
    const zeros = Math.clz32(this.ahead());
    const length = zeros + 1 + order;
    this.bit += zeros;
    const folded = (this.ahead() >>> (32 - length)) - (1 << order);
    this.bit += length;
    this.recent += Math.min(folded, 1 << 24) - (this.recent >>> 3);
    return (folded >>> 1) ^ -(folded & 1);
  }
}
