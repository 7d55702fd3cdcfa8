/* The ring's protocol, for spin: every interleaving of one writer and one reader on a small ring.
 *
 * A record is two words, and each word holds a number that says where it belongs. The reader copies
 * a block a word at a time and in any order, as pread may. Whatever it accepts must be exactly
 * the first records of the position that it wanted.
 *
 * The payload's checksum is left out, so that a live reader's safety does not rest on chance. Memory
 * is sequentially consistent. Each of these removes a step, and spin must then find a torn block:
 *
 *   -DNO_VALIDATION    the reader does not look at the head after its copy
 *   -DNO_EARLY_COMMIT  the reader does not load the open block's commit word first */

#define BLOCKS 2
#define WORDS 4
#define POSITIONS 4
#define VALUE(position, word) ((position) * WORDS + (word))
#define BLOCK(position) (((position) - 1) % BLOCKS)

byte head;
byte position_of[BLOCKS];
byte committed[BLOCKS]; /* One word in memory: the position that seeds its checksum * 8 + its length. */
byte payload[BLOCKS * WORDS];

active proctype writer() {
  byte position, used;
  for (position : 1 .. POSITIONS) {
    /* abi::reopen() */
    head = position;
    position_of[BLOCK(position)] = 0;
    committed[BLOCK(position)] = position * 8;
    position_of[BLOCK(position)] = position;
    /* shmtrace_write(), until the block is full or a drop ends it early. */
    used = 0;
    do
    :: used < WORDS ->
      payload[BLOCK(position) * WORDS + used] = VALUE(position, used);
      payload[BLOCK(position) * WORDS + used + 1] = VALUE(position, used + 1);
      used = used + 2;
      committed[BLOCK(position)] = position * 8 + used
    :: break
    od
  }
}

active proctype reader() {
  byte wanted, commit, position, word;
  byte copy[WORDS];
  bool has[WORDS + 2];
  bool is_accepted;

  select (wanted : 1 .. POSITIONS);
  wanted <= head;
#ifndef NO_EARLY_COMMIT
  if
  :: wanted == head -> commit = committed[BLOCK(wanted)]; has[WORDS] = true /* The open block. */
  :: else
  fi;
#endif
  do
  :: atomic { !has[0] -> copy[0] = payload[BLOCK(wanted) * WORDS + 0]; has[0] = true }
  :: atomic { !has[1] -> copy[1] = payload[BLOCK(wanted) * WORDS + 1]; has[1] = true }
  :: atomic { !has[2] -> copy[2] = payload[BLOCK(wanted) * WORDS + 2]; has[2] = true }
  :: atomic { !has[3] -> copy[3] = payload[BLOCK(wanted) * WORDS + 3]; has[3] = true }
  :: atomic { !has[WORDS] -> commit = committed[BLOCK(wanted)]; has[WORDS] = true }
  :: atomic { !has[WORDS + 1] -> position = position_of[BLOCK(wanted)]; has[WORDS + 1] = true }
  :: else -> break
  od;

  is_accepted = position == wanted && commit / 8 == wanted;
#ifndef NO_VALIDATION
  is_accepted = is_accepted && head - wanted < BLOCKS;
#endif

  for (word : 0 .. WORDS - 1) {
    assert(!is_accepted || word >= commit % 8 || copy[word] == VALUE(wanted, word))
  }
}
