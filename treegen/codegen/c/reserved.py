"""Words that cannot be the name of a field or symbol in generated C."""

#: Keywords of C and C++, and lower-case macros that compilers or common headers define.
_KEYWORDS = """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class co_await
    co_return co_yield compl complex concept const const_cast consteval constexpr constinit continue decltype default
    delete do double dynamic_cast else enum errno explicit export extern false far float for friend goto i386 if
    imaginary inline int interface linux long math_errhandling mips mutable namespace near new noexcept noreturn not
    not_eq nullptr operator or or_eq pascal private protected public register reinterpret_cast requires restrict return
    short signed sizeof small sparc static static_assert static_cast stderr stdin stdout struct sun switch template this
    thread_local throw true try typedef typeid typename typeof typeof_unqual union unix unsigned using virtual void
    volatile wchar_t while xor xor_eq
"""
#: Macros of the POSIX and Windows headers, most of which stand for a member of a struct or union.
_SYSTEM_MACROS = """
    basename d_fileno h_addr h_errno ifa_broadaddr ifa_dstaddr ifc_buf ifc_req ifr_addr ifr_bandwidth ifr_broadaddr
    ifr_data ifr_dstaddr ifr_flags ifr_hwaddr ifr_ifindex ifr_map ifr_metric ifr_mtu ifr_name ifr_netmask ifr_newname
    ifr_qlen ifr_slave msg_cbytes s6_addr s6_addr16 s6_addr32 s_addr sa_handler sa_sigaction si_addr si_addr_lsb si_arch
    si_band si_call_addr si_fd si_int si_lower si_overrun si_pid si_pkey si_ptr si_status si_stime si_syscall si_timerid
    si_uid si_upper si_utime si_value sigev_notify_attributes sigev_notify_function st_atime st_birthtime st_ctime
    st_mtime ut_addr ut_name ut_time ut_xtime
"""
#: What the templates define themselves, after the prefix.
_TEMPLATE_NAMES = """
    input class class_name predict predict_proba shares is_known find spelling t h CLASS_COUNT H csv fail append
    read_field check_utf8 read_number read_date trim store columns
    predict_batch node nodes results members step whole MISSING FLASH READ tree_tests tree_limits tree_sets tree_answers
    needs_no_single_precision_constant_flag tree_has_no_padding tree_proba_tests tree_proba_limits
    tree_proba_sets tree_proba_has_no_padding PROBA_SCALE
    predict_leaf tree_leaf_tests tree_leaf_limits tree_leaf_sets tree_leaf_has_no_padding
"""
#: What they also define for an ensemble.
_ENSEMBLE_NAMES = """
    scores scores_batch SCORE_COUNT decide highest add code rank rank_rows limits column bits set_bits leaf_values
    node_values roots tree_scores test tests test_ends swept_values leaf_starts score_block is_test
    stream test_places test_limits test_codes test_spans bases take is_second classes relative_odds
"""
#: And for a model with formulas.
_FORMULA_NAMES = (
    "derived DERIVED_MISSING divide magnitude smaller larger rounded stepped derived_limits derived_rank number"
)

RESERVED = tuple((_KEYWORDS + _SYSTEM_MACROS).split())


def template_names(prefix: str, *, for_ensemble: bool, for_formulas: bool) -> list[str]:
    """The symbols that the templates define with this prefix. Macros have it in upper case."""
    names = _TEMPLATE_NAMES.split()
    if for_ensemble:
        names += _ENSEMBLE_NAMES.split()
    if for_formulas:
        names += _FORMULA_NAMES.split()
    return [f"{prefix.upper() if name.isupper() else prefix}_{name}" for name in names]
