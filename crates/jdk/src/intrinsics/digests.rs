//! Intrinsics for checksums, and for the compression functions of message digests.

use unstack_heap::{Address, ArrayView, Ref, Scalar};
use unstack_runtime::get_reference;

use super::adapter::{Object, TypedIntrinsic, borrow_bytes, make_intrinsic};

fn update_crc32(crc: u32, bytes: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(crc);
    hasher.update(bytes);
    hasher.finalize()
}

/// `CRC32C` stores the bitwise complement of its checksum.
fn update_crc32c(crc: u32, bytes: &[u8]) -> u32 {
    !crc32c::crc32c_append(!crc, bytes)
}

/// The classes in `java.util.zip`, which check bounds before they call these methods.
pub fn find_checksum_intrinsic(class: &str, name: &str, parameters: &str) -> Option<TypedIntrinsic> {
    Some(match (class, name, parameters) {
        ("CRC32", "update", "II") => make_intrinsic!(|crc: u32, byte: u8| update_crc32(crc, &[byte])),
        ("CRC32", "updateBytes0", _) => {
            make_intrinsic!(|crc: u32, bytes: ArrayView<u8>, start: usize, count: usize| {
                Some(update_crc32(crc, bytes.get(start..start + count)?))
            })
        }
        ("CRC32C", "updateBytes", _) => make_intrinsic!(|crc: u32, bytes: ArrayView<u8>, start: usize, end: usize| {
            Some(update_crc32c(crc, bytes.get(start..end)?))
        }),
        ("CRC32C", "updateDirectByteBuffer", _) => {
            make_intrinsic!(|crc: u32, address: u64, start: usize, end: usize| {
                // SAFETY: `CRC32C` passes the address and the limit of a direct buffer, which it keeps reachable.
                let bytes = unsafe { borrow_bytes(Address(address as usize), end) };
                Some(update_crc32c(crc, bytes.get(start..)?))
            })
        }
        _ => return None,
    })
}

/// Applies `compress` to `state` and the block at offset `start` of `bytes`.
fn compress_block<Word: Scalar, const WORDS: usize, const BYTES: usize>(
    state: Ref,
    bytes: ArrayView<u8>,
    start: usize,
    compress: fn(&mut [Word; WORDS], &[[u8; BYTES]]),
) -> Option<()> {
    let block = bytes.get(start..)?.first_chunk()?;
    let state = Object::from_ref(state)?.0.as_array::<Word>();
    // SAFETY: the only other slice is of `bytes`, and `Word` is wider than a byte.
    unsafe { state.as_mut_slice() }.first_chunk_mut().map(|state| compress(state, std::slice::from_ref(block)))
}

/// `implCompress0` of the classes in `sun.security.provider`.
pub fn find_digest_intrinsic(class: &str) -> Option<TypedIntrinsic> {
    macro_rules! make_digest_intrinsic {
        ($compress:path) => {
            make_intrinsic!(|Object(this): Object, bytes: ArrayView<u8>, start: usize| {
                compress_block(get_reference!(this, state), bytes, start, $compress)
            })
        };
    }
    Some(match class {
        "MD5" => make_digest_intrinsic!(md5::block_api::compress),
        "SHA" => make_digest_intrinsic!(sha1::block_api::compress),
        "SHA2" => make_digest_intrinsic!(sha2::block_api::compress256),
        "SHA5" => make_digest_intrinsic!(sha2::block_api::compress512),
        _ => return None,
    })
}
