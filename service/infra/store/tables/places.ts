/** What a row's changes are found by, in lower case and one to a line. They are apart so that a word matches no hash. */
export interface PlaceColumns {
  /** Files and images. */
  places: string;
  /** `/IMAGE:TAG@DIGEST` for each old and new value, and `/IMAGE@DIGEST` if it has a digest. */
  versions: string;
  pin_ids: string;
}
