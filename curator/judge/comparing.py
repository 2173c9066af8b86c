"""How two statements stand to each other: by their words where those show a disagreement, else by the encoder."""

from curator.judge.encoder import Chances, Encoder, kind_of
from curator.language import claims, cues
from curator.language.claims import Likeness

# Set on model-written pairs: a wrong retirement is worse than a missed one, and a doubt only costs a look in review.
_REPLACES = 0.85
_LIKELY_REPLACES = 0.7
_MAY_REPLACE = 0.3
_ONE_THING = 0.1
_SAME = 0.5
_RELATED = 0.5


def compare(encoder: Encoder, older: str, newer: str) -> Likeness:
    """What holds for one part may be an exception, and never replaces the rule."""
    found = _compare(encoder, older, newer)
    return Likeness.CONFLICT if found is Likeness.REPLACES and claims.narrows(older, newer) else found


def _compare(encoder: Encoder, older: str, newer: str) -> Likeness:
    if not claims.have_a_topic_in_common(older, newer) or claims.about_different_things(newer, older):
        return Likeness.DISTINCT
    if claims.hands_over(older, newer):
        return Likeness.REPLACES if cues.tells_of_a_change(newer) else Likeness.CONFLICT
    if claims.names_another(older, newer):
        return Likeness.DISTINCT
    relation = encoder.relate(older, newer)
    found = (
        _where_the_words_disagree(older, newer, relation)
        if claims.at_odds(older, newer)
        else _by_the_encoder(encoder, older, newer)
    )
    if found:
        return found
    return Likeness.SAME if relation.same >= _SAME and claims.may_be_the_same(older, newer) else Likeness.DISTINCT


def _where_the_words_disagree(older: str, newer: str, relation: Chances) -> Likeness | None:
    of_older, of_newer = claims.subject_shared(older, newer)
    is_news = cues.tells_of_a_change(newer) or cues.starts_from_now(newer)
    if min(of_older, of_newer) == 1 or relation.replaces >= _REPLACES:
        return Likeness.REPLACES
    if is_news and claims.ousts(older, newer) and not claims.swaps_a_word(older, newer):
        return Likeness.REPLACES if max(of_older, of_newer) >= _RELATED else Likeness.CONFLICT
    # Each names something that the other does not, and the encoder takes them for two things.
    if max(of_older, of_newer) < 1 and relation.same + relation.replaces < _ONE_THING:
        return Likeness.CONFLICT if is_news and claims.names_a_rival(older, newer) else Likeness.DISTINCT
    if is_news and (of_older >= _RELATED or relation.replaces >= _MAY_REPLACE):
        return Likeness.REPLACES
    # With no word of a change, one that names more may be an exception to the other.
    return Likeness.CONFLICT if max(of_older, of_newer) >= _RELATED else None


def _by_the_encoder(encoder: Encoder, older: str, newer: str) -> Likeness | None:
    relation, is_news = encoder.relate(older, newer), cues.tells_of_a_change(newer)
    of_older, of_newer = claims.subject_shared(older, newer)
    if relation.replaces >= _LIKELY_REPLACES and is_news and of_older == 1:
        return Likeness.REPLACES
    if relation.replaces >= _REPLACES and min(of_older, of_newer) < 1:
        return Likeness.REPLACES if is_news and of_older > _RELATED else Likeness.CONFLICT
    if relation.replaces >= max(_MAY_REPLACE, relation.same):
        if (is_news and min(of_older, of_newer) > _RELATED) or _of_one_kind(encoder, older, newer):
            return Likeness.CONFLICT
    return None


def _of_one_kind(encoder: Encoder, older: str, newer: str) -> bool:
    kind = kind_of(encoder.read(older).kinds)
    return kind is not None and kind == kind_of(encoder.read(newer).kinds)
